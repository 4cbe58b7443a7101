"""Join an exam by its open link, or come back with a resume code."""

from collections.abc import Callable
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.datastructures import QueryParams
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import TypeAdapter

from cutline.errors import Conflict, Forbidden, TooManyRequests
from cutline.outbound.mail.addresses import Undeliverable, on_the_wire
from cutline.services.access.tokens import new_token, token_hash
from cutline.services.attempts.entry import open_link, signing_out
from cutline.services.attempts.entry.open_link import OpenExam, Visitor
from cutline.services.exams.delivery import Asked
from cutline.services.values import Name
from cutline.web.context import runtime_of
from cutline.web.rendering.languages import render
from cutline.web.runtime.headers import content_policy
from cutline.web.runtime.throttle import address_of
from cutline.web.take.routing import ExamineeRoute, form_of
from cutline.web.take.screens import window

# One person's mistakes stop only that person. An address has room for a whole school's.
WRONG_CODES_PER_NAME = "10/minute"
WRONG_CODES_PER_ADDRESS = "300/minute"
# Even a join that is refused is a write, for which answers wait.
JOINS_PER_ADDRESS = "3000/minute"

_NAME: TypeAdapter[str] = TypeAdapter(Name)

router = APIRouter(prefix="/open/{open_token}", route_class=ExamineeRoute)


@router.get("")
async def show_open_link(request: Request, open_token: str) -> Response:
    return _page(request, await runtime_of(request).db.read(open_link.find, open_token))


@router.post("")
async def join_exam(request: Request, open_token: str) -> Response:
    context, form = runtime_of(request), await form_of(request)
    context.throttle.count(JOINS_PER_ADDRESS, "join", address_of(request))
    exam = await context.db.read(open_link.find, open_token)
    delivery, typed = exam.delivery, dict(form)
    if not delivery.has_open_link or window(delivery, context.now()) == "late":
        return _page(request, exam, 409)
    visitor, faults = _visitor(request, exam, form)
    if delivery.access_code and not faults:
        faults = _faults_of_code(request, exam, visitor, form.get("code", ""))
    if faults:
        return _page(request, exam, 429 if "too_many" in faults.values() else 422, typed, **faults)
    try:
        token = await context.db.write(open_link.join, exam, visitor, context.now())
    except Conflict as refusal:
        return _page(request, exam, 409, typed, refused=refusal.code)
    except TooManyRequests as refusal:
        return _page(request, exam, 429, typed, refused=refusal.code)
    return await _let_in(request, token, form)


@router.post("/resume")
async def resume_exam(request: Request, open_token: str) -> Response:
    context, form = runtime_of(request), await form_of(request)
    exam = await context.db.read(open_link.find, open_token)
    if not exam.delivery.has_open_link:
        return _page(request, exam)
    who = ("resume code", exam.id, address_of(request))
    try:
        with context.throttle.on_failure(WRONG_CODES_PER_ADDRESS, *who):
            token = await context.db.read(open_link.resume, exam.id, form.get("resume_code", ""))
    except Forbidden:
        return _page(request, exam, 422, dict(form), resume_code="wrong")
    except TooManyRequests:
        return _page(request, exam, 429, dict(form), resume_code="too_many")
    return await _let_in(request, token, form)


@router.post("/clear", status_code=204)
async def clear_tab(request: Request, open_token: str) -> None:
    """The page is showing in this tab, perhaps to its next user."""
    db, tab = runtime_of(request).db, (await form_of(request)).get("tab_secret", "")
    exam = await db.read(open_link.find, open_token)
    for token in await db.read(signing_out.finished_in, exam.id, tab):
        await db.write(signing_out.sign_out, token)


async def _let_in(request: Request, token: str, form: QueryParams) -> Response:
    if tab := form.get("tab_secret"):
        await runtime_of(request).db.write(signing_out.note_tab, token, tab)
    return RedirectResponse(f"/take/{token}", 303)


def _visitor(request: Request, exam: OpenExam, form: QueryParams) -> tuple[Visitor, dict[str, str]]:
    """What is not asked for is not kept."""
    delivery = exam.delivery
    faults: dict[str, str] = {}

    def detail(field: str, asked: Asked, read: Callable[[str], str]) -> str | None:
        text = " ".join(form.get(field, "").split())
        if asked == "required" or (asked == "optional" and text):
            with suppress(ValueError, Undeliverable):
                return read(text)
            faults[field] = "wrong"
        return None

    name = detail("name", delivery.ask_name, _NAME.validate_python)
    email = detail("email", delivery.ask_email, _email)
    if delivery.consent and form.get("consent") != _agreement(exam):
        faults["consent"] = "changed" if form.get("consent") else "wrong"
    # With no details to tell people apart, a tab's secret would let in the tab's next user.
    of_tab = form.get("tab_secret") if name or email else None
    secret = of_tab or form.get("form_secret") or new_token()
    return Visitor(secret, name, email, address_of(request)), faults


def _email(text: str) -> str:
    if "." not in on_the_wire(text).rpartition("@")[2]:
        raise ValueError("The domain is cut short.")
    return text


def _agreement(exam: OpenExam) -> str:
    """The tick names its wording, so nobody is recorded as agreeing to words they never saw."""
    return token_hash(exam.delivery.consent)[:16]


def _faults_of_code(
    request: Request, exam: OpenExam, visitor: Visitor, code: str
) -> dict[str, str]:
    throttle, who = runtime_of(request).throttle, ("access code", exam.id, address_of(request))
    person = visitor.name or visitor.email or token_hash(visitor.secret)
    try:
        with (
            throttle.on_failure(WRONG_CODES_PER_NAME, *who, person),
            throttle.on_failure(WRONG_CODES_PER_ADDRESS, *who),
        ):
            open_link.check_access_code(exam, code)
    except Forbidden:
        return {"code": "wrong"}
    except TooManyRequests:
        return {"code": "too_many"}
    return {}


def _page(
    request: Request,
    exam: OpenExam,
    status: int = 200,
    typed: dict[str, str] | None = None,
    refused: str | None = None,
    **faults: str,
) -> Response:
    delivery, typed = exam.delivery, typed or {}
    headers = {"Content-Security-Policy": content_policy(delivery.frame_origins)}
    if not delivery.has_open_link:
        return HTMLResponse(render(delivery.language, "take/unknown.html", {}), 404, headers)
    values = {
        "title": exam.title,
        "delivery": delivery,
        "link": f"/open/{request.path_params['open_token']}",
        "window": window(delivery, runtime_of(request).now()),
        "form_secret": typed.get("form_secret") or new_token(),
        "agreement": _agreement(exam),
        "typed": typed,
        "faults": faults,
        "refused": refused,
    }
    # Back shows the browser's own copy, with the same secret. Any other visit gets a new one.
    headers["Cache-Control"] = "private, no-cache"
    if status == 429:
        headers["Retry-After"] = "3600" if refused else "60"
    return HTMLResponse(render(delivery.language, "take/open.html", values), status, headers)
