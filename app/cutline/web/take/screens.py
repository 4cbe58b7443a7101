"""The page that an attempt shows now."""

from datetime import datetime, timedelta
from typing import Literal

from fastapi.responses import HTMLResponse

from cutline.errors import Conflict
from cutline.services.attempts import unsent
from cutline.services.attempts.entry import starting
from cutline.services.attempts.free import as_sent, pages
from cutline.services.attempts.listening import plays, sound
from cutline.services.attempts.model import Attempt, AttemptView
from cutline.services.attempts.submissions import Receipt, Submission
from cutline.services.certificates import issuing
from cutline.services.exams.delivery import Delivery
from cutline.services.results import feedback
from cutline.web.attempts import up_to_date
from cutline.web.context import Runtime
from cutline.web.rendering.languages import render
from cutline.web.rendering.sound import tone_url
from cutline.web.runtime.headers import content_policy

Window = Literal["open", "early", "late"]

_STATUSES = {"already_answered": 409, "wrong_step": 409, "too_late": 409}
# The sound check's tone is in its page, and a counted recording is fetched whole before it plays.
_SOUNDS = "media-src 'self' data: blob:; "


def address(view: AttemptView) -> str:
    """Each step has an address of its own, which is how Back and a stale tab are recognised."""
    link = f"/take/{view.attempt.token}"
    if view.step:
        return f"{link}/steps/{view.step.number}"
    return f"{link}/summary" if view.paper else link


def seconds_left(attempt: Attempt, now: datetime) -> float | None:
    return (attempt.deadline - now).total_seconds() if attempt.deadline else None


def window(delivery: Delivery, now: datetime, extra_minutes: int = 0) -> Window:
    try:
        delivery.check_open(now, extra_minutes)
    except Conflict as refusal:
        return "early" if refusal.code == "exam_not_open_yet" else "late"
    return "open"


def _minutes_from_start(attempt: Attempt, now: datetime) -> int | None:
    """The whole minutes that it gets if it starts as soon as it may. None without a deadline."""
    start = max(now, attempt.delivery.opens_at or now)
    deadline = attempt.delivery.deadline(start, attempt.extra_minutes)
    return (deadline - start) // timedelta(minutes=1) if deadline and deadline > start else None


async def screen(
    context: Runtime, receipt: Receipt, sent: Submission | None = None
) -> HTMLResponse:
    view = await up_to_date(context, receipt.view)
    attempt, now = view.attempt, context.now()
    left = seconds_left(attempt, now)
    values: dict[str, object]
    if attempt.version.blueprint.marking == "caller":
        template, values = "elsewhere", {}
    elif view.paper and (left is None or left > 0):
        template = "step" if view.step else "summary"
        values = {
            "paper": view.paper,
            "seconds_left": left,
            "drawn_ms": int(1000 * now.timestamp()),
        }
        if view.step:
            faults = {**pages.faults_of(view.paper, view.step), **receipt.faults}
            given = as_sent.fields(view.paper, view.step)
            values |= {"step": view.step, "given": given, "faults": faults}
        else:
            values["states"] = await context.db.read_autocommit(pages.states, view.paper)
    elif view.step and (left is None or left > 0):
        chosen = sent if sent and sent.number == view.step.number else unsent.of(attempt)
        kept = chosen.given if chosen else {}
        template = "step"
        values = {"step": view.step, "seconds_left": left, "given": kept, "faults": receipt.faults}
    else:
        values = {"window": window(attempt.delivery, now, attempt.late_minutes)}
        if attempt.status == "ready":
            template = "start"
            values["minutes"] = _minutes_from_start(attempt, now)
            heard = await context.db.read_autocommit(sound.has_sound, attempt.version.id)
            values["tone"] = tone_url() if heard else None
            values["plays"] = heard and await context.db.read_autocommit(plays.allowed, attempt)
            values["attempts_left"], values["retake_bar"] = await context.db.read_autocommit(
                starting.allowance, attempt.enrolment_id, now
            )
        else:
            template = "end"
            values["ending"] = await context.db.read(feedback.of, view, now)
            values["certified"] = await context.db.read_autocommit(issuing.offered, attempt, now)
            values["status"] = attempt.seen_status(now)

    if view.step and attempt.delivery.max_plays and any(e.item.media for e in view.step.items):
        values["playing"] = await context.db.read(plays.of_step, attempt, view.step.number)

    link = f"/take/{attempt.token}"
    values |= {"attempt": attempt, "title": attempt.title, "event": receipt.event}
    values |= {"link": link, "media": f"{link}/media/", "address": address(view)}
    return HTMLResponse(
        render(attempt.delivery.language, f"take/{template}.html", values),
        422 if receipt.faults else _STATUSES.get(receipt.event or "", 200),
        {"Content-Security-Policy": _SOUNDS + content_policy(attempt.frame_origins)},
    )
