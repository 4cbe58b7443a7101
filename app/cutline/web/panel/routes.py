"""A panellist's link. The token in the address is all that identifies them: no cookie."""

import re
from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from cutline.errors import InvalidInput, NotFound
from cutline.services.standards import rating
from cutline.services.standards.rating import RoundClosed
from cutline.web.context import Context
from cutline.web.files.media import media_response
from cutline.web.panel import sheets
from cutline.web.rendering.pages import page

router = APIRouter(prefix="/panel/{token}", include_in_schema=False)

Number = Annotated[int, Path(ge=1, le=10_000)]
_NO_NEWS: dict[str, object] = {
    "refusal": None,
    "unfinished": None,
    "unsaved": {},
    "faults": {},
    "typed": {},
}


@router.get("")
async def show_start(context: Context, token: str) -> Response:
    return await _page(context, token, None)


@router.get("/{number}")
async def show_questions(context: Context, token: str, number: Number) -> Response:
    return await _page(context, token, number)


@router.get("/media/{number}/{digest}")
async def show_media(
    request: Request, context: Context, token: str, number: Number, digest: str
) -> Response:
    return media_response(request, await context.db.read(rating.media_file, token, number, digest))


@router.post("")
async def hand_in(request: Request, context: Context, token: str) -> Response:
    try:
        await context.db.write(rating.hand_in_by_link, token, _round(await _fields(request)))
    except RoundClosed as error:
        return await _page(context, token, None, 409, refusal=error.message)
    except InvalidInput as error:
        return await _page(context, token, None, 422, unfinished=error.message)
    except NotFound:
        return _unknown()
    return RedirectResponse(f"/panel/{token}", 303)


@router.post("/{number}")
async def save(request: Request, context: Context, token: str, number: Number) -> Response:
    """The page's script sends the same form as each rating is typed, and asks for JSON."""
    fields = await _fields(request)
    typed, asked = _touched(fields), _round(fields)
    try:
        faults = await context.db.write(rating.save_by_link, token, asked, typed)
    except RoundClosed as error:
        return await _page(context, token, None, 409, refusal=error.message, unsaved=typed)
    except NotFound:
        return _unknown()
    if "application/json" in request.headers.get("accept", ""):
        seat = await context.db.read(rating.by_link, token)
        saved = {n: text for n, text in sheets.written(seat).items() if n in typed.keys() - faults}
        return JSONResponse({"saved": saved, "faults": faults, "rated": len(seat.current)})
    if faults:
        refused = {n: typed[n] for n in faults}
        return await _page(context, token, number, 422, faults=faults, typed=refused)
    if (onward := fields.get("go", "")) == "finish":
        return await hand_in(request, context, token)
    return RedirectResponse(
        f"/panel/{token}/{onward}"
        if re.fullmatch("[1-9][0-9]{0,3}", onward)
        else f"/panel/{token}",
        303,
    )


async def _fields(request: Request) -> dict[str, str]:
    return {name: v for name, v in (await request.form()).items() if isinstance(v, str)}


def _round(fields: Mapping[str, str]) -> int:
    return {"1": 1, "2": 2}.get(fields.get("round", ""), 0)


def _touched(fields: Mapping[str, str]) -> dict[int, str]:
    """Only what differs from what the page showed, so that an older tab undoes nothing."""
    return {
        int(found[1]): text
        for name, text in fields.items()
        if (found := re.fullmatch("rating-([0-9]{1,4})", name))
        and text.strip() not in ("", fields.get(f"shown-{found[1]}"))
    }


async def _page(
    context: Context, token: str, number: int | None, status: int = 200, **values: object
) -> Response:
    try:
        sheet = await context.db.read(sheets.read, token, number)
    except NotFound:
        return _unknown()
    template = "panel/questions.html" if sheet.shown else "panel/start.html"
    return page(template, status=status, headers=None, sheet=sheet, **_NO_NEWS | values)


def _unknown() -> Response:
    message = "It may have been replaced or withdrawn. Ask whoever invited you for a new one."
    return page("message.html", status=404, title="This link does not work", message=message)
