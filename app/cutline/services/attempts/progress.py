"""Move a locked attempt on: to its next step, to its result, or to incomplete."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection

from cutline.db.tables.attempts import results
from cutline.formats import packed_standings
from cutline.marks import Mark
from cutline.services.attempts import recall, store, views
from cutline.services.attempts.announcing import announce
from cutline.services.attempts.free import paper as papers
from cutline.services.attempts.marks import marks_of, with_corrected_keys
from cutline.services.attempts.model import (
    Attempt,
    AttemptView,
    Result,
    Shown,
    ShownItem,
    Step,
)
from cutline.services.attempts.recall import Position
from cutline.services.banks import item_versions
from cutline.services.exams.kinds.kind import TIME_UP, Ask, End, Evidence, Marks, Outcome
from cutline.services.exams.versions import Version


def begin(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    """Store the first step, or with free navigation all of them."""
    if (
        attempt.delivery.navigation == "forward"
        or attempt.version.blueprint.form.facts.ends_when_clear
    ):
        return proceed(conn, attempt, now)
    asks = enumerate(papers.asks(attempt), start=1)
    store.add_steps(conn, attempt.id, [Step(n, _drawn(conn, attempt, ask), now) for n, ask in asks])
    return views.view(conn, store.change(conn, attempt, navigation="free", on_question=1))


def submit(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    """Mark the paper of an attempt with free navigation."""
    steps, version = papers.mark(conn, attempt, submitted_at=now), attempt.version
    end = version.blueprint.next_move(attempt.seed, attempt.avoid, evidence(conn, version, steps))
    assert isinstance(end, End)
    return finish(conn, attempt, end.reason, end.outcome, len(steps), now)


def abandon(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    """Whoever answered every question has finished, even if they forgot to submit."""
    if attempt.navigation == "free" and attempt.answered == _paper_length(conn, attempt):
        return submit(conn, attempt, now)
    return leave_incomplete(conn, attempt, "abandoned", now)


def _paper_length(conn: Connection, attempt: Attempt) -> int:
    return sum(len(each.shown.items) for each in store.steps(conn, attempt.id))


def step(conn: Connection, attempt: Attempt, number: int) -> Step | None:
    known = recall.recall(attempt, Position)
    if known and known.pending.number == number:
        return known.pending
    return store.step(conn, attempt.id, number)


def proceed(
    conn: Connection, attempt: Attempt, now: datetime, answered: Step | None = None
) -> AttemptView:
    """Store what follows the answered steps, and with it one that is just `answered`."""
    version, (so_far, count) = attempt.version, _so_far(conn, attempt)
    if answered:
        # Its key may have been corrected since it was shown.
        answered = with_corrected_keys(conn, version, answered, attempt.revision)
        so_far, count = so_far + evidence(conn, version, [answered]), count + 1
    move = version.blueprint.next_move(attempt.seed, attempt.avoid, so_far)
    in_time = not attempt.deadline or now < attempt.deadline
    if isinstance(move, Ask) and in_time:
        following = Step(count + 1, _drawn(conn, attempt, move), now)
        attempt = store.save_steps(conn, attempt, answered, following)
        recall.remember(attempt, Position(so_far, following))
        return AttemptView(attempt, step=views.pending(conn, following))
    attempt = store.save_steps(conn, attempt, answered, None)
    if isinstance(move, End):
        return finish(conn, attempt, move.reason, move.outcome, count, now)
    return close_at_deadline(conn, attempt, now)


def _so_far(conn: Connection, attempt: Attempt) -> tuple[Evidence, int]:
    """What the answered steps say, and how many they are."""
    if known := recall.recall(attempt, Position):
        return known.answered, known.pending.number - 1
    answered = _answered_steps(conn, attempt) if attempt.answered else []
    return evidence(conn, attempt.version, answered), len(answered)


def _answered_steps(conn: Connection, attempt: Attempt) -> list[Step]:
    return [each for each in store.steps(conn, attempt.id) if each.answered_at]


def close_at_deadline(conn: Connection, attempt: Attempt, now: datetime) -> AttemptView:
    """A fixed exam is marked as it stands. The rest count as wrong, so stopping never pays."""
    blueprint = attempt.version.blueprint
    answered = (papers.mark if attempt.navigation == "free" else _answered_steps)(conn, attempt)
    if blueprint.form.facts.adapts:
        return leave_incomplete(conn, attempt, TIME_UP, now)
    outcome = blueprint.outcome_so_far(
        attempt.seed, attempt.avoid, evidence(conn, attempt.version, answered), TIME_UP
    )
    # The time was given back, but its examinee may have given up waiting, and never known.
    if attempt.seconds_given_back and not (outcome and outcome.level == blueprint.levels[-1]):
        return leave_incomplete(conn, attempt, TIME_UP, now)
    return finish(conn, attempt, TIME_UP, outcome, len(answered), now)


def evidence(conn: Connection, version: Version, steps: Sequence[Step]) -> Evidence:
    return Evidence(
        scored=[
            _shared(*marks_of(conn, version, s).items())
            for s in steps
            if s.marks and not s.shown.trial
        ],
        trials=[shown.name for s in steps if s.shown.trial for shown in s.shown.items],
    )


@lru_cache(16384)
def _shared(*marks: tuple[str, Mark]) -> Marks:
    """One copy for all attempts, which keeps what `recall` holds small."""
    return dict(marks)


def finish(
    conn: Connection,
    attempt: Attempt,
    reason: str,
    outcome: Outcome | None,
    step_count: int,
    now: datetime,
    *,
    actor: str | None = None,
) -> AttemptView:
    """Close the attempt with its next result. Earlier results stay on record."""
    rescored = attempt.revision > 0
    recall.forget(attempt)
    attempt = store.change(
        conn,
        attempt,
        status="finished",
        closed_at=now,
        close_reason=reason,
        revision=attempt.revision + bool(outcome),
        level=outcome.level if outcome else None,
        length=_paper_length(conn, attempt) if attempt.navigation == "free" else attempt.answered,
        close_call=bool(outcome and outcome.close_call),
        review=None,
        reported_at=None,
    )
    if outcome:
        conn.execute(
            results.insert(),
            {
                "attempt_id": attempt.id,
                "revision": attempt.revision,
                "version_id": attempt.version.id,
                "step_count": step_count,
                "outcome": outcome.model_dump_json(),
                "actor": actor,
                "created_at": now,
                "standings": standings_for_grid(outcome),
            },
        )
    announce(conn, "attempt.rescored" if rescored else "attempt.finished", attempt, now)
    result = Result(**vars(outcome), revision=attempt.revision) if outcome else None
    return AttemptView(attempt, result=result)


def leave_incomplete(conn: Connection, attempt: Attempt, reason: str, now: datetime) -> AttemptView:
    """It earns no level, or quitting while ahead would pay."""
    if attempt.navigation == "free":
        papers.mark(conn, attempt)
    attempt = store.change(
        conn, attempt, status="incomplete", closed_at=now, close_reason=reason, reported_at=None
    )
    announce(conn, "attempt.incomplete", attempt, now)
    return AttemptView(attempt)


def standings_for_grid(outcome: Outcome) -> str | None:
    """A topic of which the attempt says nothing must not hide an earlier standing."""
    told = {t: own for t, own in outcome.topics.items() if own.out_of or own.standing != "unclear"}
    return packed_standings.pack({topic: own.standing for topic, own in told.items()})


def _drawn(conn: Connection, attempt: Attempt, ask: Ask) -> Shown:
    items, blueprint = [], attempt.version.blueprint
    for name in ask.items:
        version = item_versions.load(conn, blueprint.items[name])
        order = [option.id for option in version.item.options]
        if version.item.shuffle:
            order = blueprint.option_order(attempt.seed, name, order)
        items.append(ShownItem(name=name, version_id=version.id, order=tuple(order)))
    return Shown(
        items=tuple(items),
        trial=ask.trial,
        relaxed=ask.relaxed,
        number_format=attempt.delivery.numbers,
    )
