"""An examinee's own certificate, and the public page on which anyone checks one."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from cutline.errors import NotFound, TooManyRequests
from cutline.services.attempts import store
from cutline.services.certificates import issuing, standing
from cutline.web.context import runtime_of
from cutline.web.files import certificates
from cutline.web.rendering.languages import best_language, render
from cutline.web.runtime.throttle import address_of
from cutline.web.take.routing import ExamineeRoute

WRONG_NUMBERS_PER_ADDRESS = "30/minute"
LONGEST_TYPED = 300

router = APIRouter(route_class=ExamineeRoute)


@router.get("/take/{token}/certificate")
async def show_own_certificate(request: Request, token: str) -> Response:
    context, back = runtime_of(request), f"/take/{token}"
    attempt = await context.db.read(store.get_by_token, token)
    told = issuing.is_told(attempt, context.now())
    found = await certificates.of_attempt(context, attempt) if told else None
    if found and found.status == "valid":
        return await certificates.printable(request, [found], back=back)
    values = {"title": attempt.title, "certificate": found, "back": back}
    page = render(attempt.delivery.language, "take/certificates/none.html", values)
    return HTMLResponse(page, 404)


@router.get("/certificates")
async def ask_for_number(request: Request, number: str = "") -> Response:
    return await check_number(request, number) if number.strip() else _public_page(request)


@router.get("/certificates/{number}")
async def check_number(request: Request, number: str) -> Response:
    context, typed = runtime_of(request), number[:LONGEST_TYPED]
    who = ("certificate number", address_of(request))
    try:
        with context.throttle.on_failure(WRONG_NUMBERS_PER_ADDRESS, *who):
            found = await context.db.read(standing.check, typed, context.now())
    except NotFound:
        return _public_page(request, 404, typed=typed, fault="unknown")
    except TooManyRequests:
        return _public_page(request, 429, typed=typed, fault="too_many")
    return _public_page(request, certificate=found)


def _public_page(request: Request, status: int = 200, **values: object) -> Response:
    """In the reader's language, which need not be the exam's."""
    language = best_language(request.headers.get("accept-language", ""))
    shown = {"certificate": None, "typed": "", "fault": None} | values
    headers = {"X-Robots-Tag": "noindex"} | ({"Retry-After": "60"} if status == 429 else {})
    return HTMLResponse(render(language, "take/certificates/check.html", shown), status, headers)
