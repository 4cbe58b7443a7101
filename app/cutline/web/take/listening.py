"""An attempt's media, and the plays of its recordings where those are counted."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from cutline.errors import Conflict, Forbidden
from cutline.services.attempts import store
from cutline.services.attempts.listening import plays
from cutline.services.attempts.listening.plays import Listener, Playing, Progress
from cutline.web.context import runtime_of
from cutline.web.files.media import media_response
from cutline.web.rendering.languages import render
from cutline.web.take.routing import ExamineeRoute

router = APIRouter(prefix="/take/{token}", route_class=ExamineeRoute)

_RECORDING = "/steps/{number}/plays/{digest}"


@router.get("/media/{digest}")
async def read_media(request: Request, token: str, digest: str) -> Response:
    context = runtime_of(request)
    file, limited = await context.db.read(plays.file_for, token, digest, context.now())
    if limited and request.headers.get("sec-fetch-mode") == "navigate":
        raise Forbidden("This recording can be played only from its question.")
    response = media_response(request, file)
    if limited:
        response.headers["Cache-Control"] = "no-store"
    return response


@router.post(_RECORDING)
async def begin_play(
    request: Request, token: str, number: int, digest: str, listener: Listener
) -> Playing:
    context = runtime_of(request)
    attempt = await context.db.read_autocommit(store.get_by_token, token)
    return await context.db.write(
        plays.begin, attempt.id, number, digest, listener.player, context.now()
    )


@router.put(_RECORDING)
async def report_play(
    request: Request, token: str, number: int, digest: str, progress: Progress
) -> Playing:
    db = runtime_of(request).db
    attempt = await db.read_autocommit(store.get_by_token, token)
    return await db.write(plays.report, attempt.id, number, digest, progress)


@router.post(_RECORDING + "/page")
async def play_without_script(request: Request, token: str, number: int, digest: str) -> Response:
    context = runtime_of(request)
    attempt = await context.db.read_autocommit(store.get_by_token, token)
    try:
        found = await context.db.write(plays.begin, attempt.id, number, digest, None, context.now())
    except Conflict:
        return RedirectResponse(f"/take/{token}", 303)
    return RedirectResponse(request.url.path + ("" if found.yours else "?refused=yes"), 303)


@router.get(_RECORDING + "/page")
async def show_own_player(request: Request, token: str, number: int, digest: str) -> Response:
    """A page of its own, so that the question keeps what is chosen, and a reload costs nothing."""
    context = runtime_of(request)
    attempt = await context.db.read_autocommit(store.get_by_token, token)
    playing = (await context.db.read(plays.of_step, attempt, number)).get(digest)
    file = None
    if playing and "refused" not in request.query_params:
        file = await context.db.read(plays.in_own_player, attempt, number, digest, context.now())
    values = {"attempt": attempt, "title": attempt.title, "file": file, "playing": playing}
    return HTMLResponse(render(attempt.delivery.language, "take/recording.html", values))
