"""Count plays, for a program that shows the questions itself."""

from fastapi import APIRouter

from cutline.services.attempts import store
from cutline.services.attempts.listening import plays
from cutline.services.attempts.listening.plays import Listener, Playing, Progress
from cutline.web.api.conventions.auth import Deliverer
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context

router = APIRouter(prefix="/attempts/{attempt_id}/steps/{number}/plays", tags=["Attempts"])


@router.get("", responses=refusals(404))
async def list_plays(
    context: Context, _caller: Deliverer, attempt_id: str, number: int
) -> dict[str, Playing]:
    """Each recording of the step, by the digest that ends its address. Empty with no limit."""
    attempt = await context.db.read(store.get, attempt_id)
    return await context.db.read(plays.of_step, attempt, number)


@router.post("/{digest}", responses=refusals(404, conflicts="wrong_step, plays_not_limited"))
async def begin_play(
    context: Context, caller: Deliverer, attempt_id: str, number: int, digest: str, who: Listener
) -> Playing:
    """Take up the play that is under way, or begin the next. If `yours`, play from `seconds`."""
    now = caller.stamp.now
    return await context.db.write(plays.begin, attempt_id, number, digest, who.player, now)


@router.put("/{digest}", responses=refusals(404))
async def report_play(
    context: Context, _caller: Deliverer, attempt_id: str, number: int, digest: str, got: Progress
) -> Playing:
    """Say how far a play has got: every few seconds, at a pause and at its end."""
    return await context.db.write(plays.report, attempt_id, number, digest, got)
