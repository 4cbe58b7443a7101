"""Read any step, change its answers, and submit."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from cutline.errors import Conflict, NotFound
from cutline.services.attempts import progress, recall, replies, store, views
from cutline.services.attempts.free import changes
from cutline.services.attempts.free import paper as papers
from cutline.services.attempts.model import Attempt, AttemptView, Change, Flag, Paper, Step
from cutline.services.attempts.replies import Answers, Scores

MOST_REVISIONS = 1000  # of one step


def read_step(conn: Connection, attempt_id: str, number: int) -> AttemptView:
    attempt = store.get(conn, attempt_id)
    _check_free(attempt)
    paper = papers.read(conn, attempt)
    if (step := paper.step(number)) is None:
        raise NotFound(f"This attempt's steps are 1 to {len(paper.steps)}.")
    return AttemptView(attempt, views.pending(conn, step), paper=paper)


def answer(
    conn: Connection,
    attempt: Attempt,
    number: int,
    reply: Answers | Scores | None,
    now: datetime,
    *,
    revision: int | None = None,
    flagged: bool | None = None,
) -> AttemptView:
    """With `revision`, the one that the caller last saw, it never replaces a later answer."""
    _check_free(attempt)
    paper = papers.read(conn, attempt)
    if (step := paper.step(number)) is None:
        raise Conflict(f"This attempt's steps are 1 to {len(paper.steps)}.", code="wrong_step")
    given = replies.with_reply(conn, attempt, step, reply) if reply else None
    made = [c for c in _changes(paper, given, now) if paper.differs(c)] if given else []
    reflags = flagged is not None and flagged != paper.is_flagged(step)
    if not attempt.takes_answers(now):
        if made or reflags or attempt.status != "finished":
            raise _closed()
        return views.view(conn, attempt)
    if made and revision not in (None, paper.revision(step)):
        raise Conflict(
            f"Step {number} is at revision {paper.revision(step)}, not {revision}. Read it again.",
            code="answer_changed",
        )
    if given and isinstance(reply, Answers) and not attempt.overdue(now):
        changed = {each.item for each in made}
        replies.refuse_unreadable(conn, given, changed)
    flag = Flag(bool(flagged), now) if reflags else None
    return record(conn, attempt, paper, now, step, made, flag, to=number + bool(reply))


def record(
    conn: Connection,
    attempt: Attempt,
    paper: Paper,
    now: datetime,
    step: Step | None = None,
    made: Sequence[Change] = (),
    flag: Flag | None = None,
    *,
    to: int,
) -> AttemptView:
    """Store what was done on `step`, and go to step `to`. Any other number is the summary."""
    if any(each.revision > MOST_REVISIONS for each in made):
        raise Conflict(
            f"A step's answers can be changed {MOST_REVISIONS:,} times.", code="too_many_changes"
        )
    changes.add(conn, attempt.id, made)
    bookmarks = paper.bookmarks
    flags, seconds = dict(bookmarks.flags), dict(bookmarks.seconds)
    if step:
        spent = max(0.0, (now - (attempt.active_at or now)).total_seconds())
        seconds[step.number] = round(seconds.get(step.number, 0) + spent, 3)
        flags |= {step.number: flag} if flag else {}
    following = paper.step(to)
    moved = {"step": to if following else None, "flags": flags, "seconds": seconds}
    latest = {**paper.latest, **{each.item: each for each in made}}
    paper = Paper(paper.steps, latest, bookmarks.model_copy(update=moved))
    attempt = store.change(
        conn,
        attempt,
        answered=sum(not each.blank for each in latest.values()),
        active_at=now,
        on_question=paper.first_questions[to - 1] if following else None,
        bookmarks=paper.bookmarks.model_dump_json(),
    )
    recall.remember(attempt, paper)
    return views.of_paper(conn, attempt, paper)


def submit(conn: Connection, attempt_id: str, now: datetime) -> AttemptView:
    """Submitting again, or after the deadline has done it, gives the same result."""
    attempt = store.lock(conn, attempt_id)
    _check_free(attempt)
    view = submit_locked(conn, attempt, now)
    if attempt.status not in ("open", "finished"):
        raise _closed()
    return view


def submit_locked(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    if attempt.status != "open":
        return views.view(conn, attempt)
    if attempt.lapse(now) == "abandoned":
        return progress.abandon(conn, attempt, now)
    if attempt.overdue(now):
        return progress.close_at_deadline(conn, attempt, now)
    return progress.submit(conn, attempt, now)


def _changes(paper: Paper, step: Step, now: datetime) -> list[Change]:
    revision = paper.revision(step) + 1
    if step.answers is None:
        marks = step.marks or {}
        return [Change(step.number, revision, n, None, m, False, now) for n, m in marks.items()]
    return [Change.to(step, revision, name, given, now) for name, given in step.answers.items()]


def _check_free(attempt: Attempt) -> None:
    if attempt.started_at is None:
        raise Conflict("This attempt has not started.", code="attempt_not_started")
    if attempt.navigation != "free":
        raise Conflict(
            "This attempt is forward only: it gives one step at a time, and ends by itself.",
            code="forward_only",
        )


def _closed() -> Conflict:
    return Conflict("This attempt has closed.", code="attempt_closed")
