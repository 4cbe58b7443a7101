"""Sit an attempt in a browser. The token in the address is all that identifies it: no cookie."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.datastructures import QueryParams
from fastapi.responses import JSONResponse, RedirectResponse

from cutline.items.types.base import Fault
from cutline.services.attempts import form_submission, store, unsent, views
from cutline.services.attempts.entry import retaking, signing_out, starting
from cutline.services.attempts.free import pages
from cutline.services.attempts.model import AttemptView
from cutline.services.attempts.submissions import Event, FreePage, Receipt, Submission
from cutline.web.context import runtime_of
from cutline.web.take.routing import ExamineeRoute, form_of
from cutline.web.take.screens import address, screen, seconds_left

router = APIRouter(prefix="/take/{token}", route_class=ExamineeRoute)

_FIELD = re.compile("q(?P<step>[0-9]+)-(?P<position>[0-9]{1,4})(?:-(?P<part>[0-9]{1,4}))?")
_CHOSEN = re.compile("chosen-(?P<position>[0-9]{1,4})")
_EPOCH = datetime.fromtimestamp(0, UTC)


@router.post("/steps/{number}")
async def answer_step(request: Request, token: str, number: int) -> Response:
    context = runtime_of(request)
    sent = _submission(number, await form_of(request))
    receipt = await context.db.write(form_submission.submit, token, sent, context.now())
    return await _next_page(request, receipt, sent)


@router.post("/summary")
async def leave_summary(request: Request, token: str) -> Response:
    context, form = runtime_of(request), await form_of(request)
    if "finish" in form:
        view = await context.db.write(pages.submit, token, context.now())
    else:
        to = _whole(form.get("go")) or 0
        view = await context.db.write(pages.leave_summary, token, to, context.now())
    return await _next_page(request, Receipt(view))


@router.get("/summary")
async def show_summary(request: Request, token: str) -> Response:
    context = runtime_of(request)
    view = await context.db.read_autocommit(views.by_token, token)
    return await screen(context, Receipt(replace(view, step=None) if view.paper else view))


@router.post("/steps/{number}/unsent", status_code=204)
async def keep_unsent(request: Request, token: str, number: int) -> None:
    context = runtime_of(request)
    sent = _submission(number, await form_of(request))
    if sent.page.seen is None:
        age = sent.age or timedelta()
        await context.db.write(unsent.keep, token, number, sent.given, age, context.now())
    else:
        await context.db.write(pages.keep, token, sent, context.now())


@router.get("/steps/{number}")
async def show_step(request: Request, token: str, number: int) -> Response:
    context = runtime_of(request)
    view = await context.db.read_autocommit(views.by_token, token)
    if view.paper:
        view = await context.db.read_autocommit(pages.show, view, number)
    elif view.step and number < view.step.number:
        return await screen(context, Receipt(view, "went_back"))
    return await screen(context, _receipt_in(request.query_params, view))


@router.get("")
async def show_attempt(request: Request, token: str) -> Response:
    """Changes nothing, so a mail scanner that opens the link starts no clock."""
    context = runtime_of(request)
    view = await context.db.read_autocommit(views.by_token, token)
    return await screen(context, _receipt_in(request.query_params, view))


@router.post("/start")
async def start_attempt(request: Request, token: str) -> Response:
    context = runtime_of(request)
    view = await context.db.write(starting.start_if_allowed, token, context.now())
    return RedirectResponse(address(view), 303)


@router.post("/retake")
async def retake_exam(request: Request, token: str) -> Response:
    context = runtime_of(request)
    later = await context.db.write(retaking.retake, token, context.now())
    return RedirectResponse(f"/take/{later}", 303)


@router.post("/leave")
async def leave_computer(request: Request, token: str) -> Response:
    open_token = await runtime_of(request).db.write(signing_out.sign_out, token)
    return RedirectResponse(f"/open/{open_token}" if open_token else f"/take/{token}", 303)


@router.get("/clock")
async def read_clock(request: Request, token: str) -> Response:
    context = runtime_of(request)
    attempt = await context.db.read_autocommit(store.get_by_token, token)
    now = context.now()
    return JSONResponse(
        {"status": attempt.seen_status(now), "seconds_left": seconds_left(attempt, now)}
    )


async def _next_page(
    request: Request, receipt: Receipt, sent: Submission | None = None
) -> Response:
    # The page's script asks for the next page at once, which halves the requests.
    if request.headers.get("prefer") == "return=representation":
        return await screen(runtime_of(request), receipt, sent)
    return RedirectResponse(_address_of(receipt), 303)


def _submission(number: int, form: QueryParams) -> Submission:
    """Fields are named for their step, so a browser never restores one into another step."""
    given: dict[int, list[str]] = {}
    for name, value in form.multi_items():
        field = _FIELD.fullmatch(name)
        if field and field["step"] == str(number) and value.strip():
            kept = f"{field['part']}:{value}" if field["part"] else value
            given.setdefault(int(field["position"]), []).append(kept)
    age_ms = re.fullmatch("[0-9]{1,11}", form.get("age_ms", ""))
    age = timedelta(milliseconds=int(age_ms[0])) if age_ms else None
    sent = Submission(number, given, skip="skip" in form, time_up="time_up" in form, age=age)
    return _from_free_page(sent, form) if "seen" in form else sent


def _from_free_page(sent: Submission, form: QueryParams) -> Submission:
    clears = "clear" in form
    chosen_at = {
        int(field["position"]): moment
        for name, value in form.items()
        if (field := _CHOSEN.fullmatch(name)) and (moment := _moment(value))
    }
    page = FreePage(
        seen=_whole(form["seen"]),
        drawn_at=_moment(form.get("drawn")),
        chosen_at=chosen_at,
        flagged="flag" in form,
        was_flagged="was_flagged" in form,
        warned="warned" in form,
        go=sent.number if clears else _whole(form.get("go")),
    )
    return replace(sent, given={} if clears else sent.given, page=page)


def _whole(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,13}", text) else None


def _moment(milliseconds: str | None) -> datetime | None:
    count = _whole(milliseconds)
    return _EPOCH + timedelta(milliseconds=count) if count else None


def _address_of(receipt: Receipt) -> str:
    """A browser cannot go Back to the reply to a form, so what happened goes into an address."""
    said: dict[str, str] = {f"fault-{position}": f for position, f in receipt.faults.items()}
    if receipt.event not in (None, "stored"):
        said["event"] = str(receipt.event)
    return address(receipt.view) + (f"?{urlencode(said)}" if said else "")


def _receipt_in(query: QueryParams, view: AttemptView) -> Receipt:
    positions = range(1, len(view.step.items) + 1 if view.step and query else 0)
    faults = {p: f for p in positions for f in get_args(Fault) if query.get(f"fault-{p}") == f}
    event = next((each for each in get_args(Event) if query.get("event") == each), None)
    return Receipt(view, event, faults)
