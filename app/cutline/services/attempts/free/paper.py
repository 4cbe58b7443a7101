"""A paper is laid out whole at the start, and marked only when its attempt closes.

While it is open no step is answered. Closing writes each item's last answer to its step, so that
whatever reads a closed attempt finds it as it would find any other.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, func, literal, select

from cutline.db.tables.attempts import reopened_steps
from cutline.db.tables.attempts import steps as step_table
from cutline.marks import Mark
from cutline.services.attempts import marks, recall, store
from cutline.services.attempts.free import changes
from cutline.services.attempts.model import Attempt, Bookmarks, Paper, Step
from cutline.services.exams.kinds.draws import Draws
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.kind import AVOID, Ask

_ANSWER_COLUMNS = ("answers", "marks", "answered_at", "remarks")


def asks(attempt: Attempt) -> list[Ask]:
    blueprint = attempt.version.blueprint
    form, draws = blueprint.form, Draws(attempt.seed, tuple(attempt.avoid), blueprint.draw_method)
    assert isinstance(form, Fixed)
    seen = set(attempt.avoid if form.drawn else ())
    found: list[Ask] = []
    given: dict[str, Mark] = {}
    # A random set of a version stored by 0.1.0 may have room for more after its first fill.
    while rest := form.remaining(draws, given):
        found += [Ask(t.items, relaxed=() if seen.isdisjoint(t.items) else (AVOID,)) for t in rest]
        given |= {name: 0 for testlet in rest for name in testlet.items}
    return found


def read(conn: Connection, attempt: Attempt) -> Paper:
    if paper := recall.recall(attempt, Paper):
        return Paper(paper.steps, paper.latest, Bookmarks.of(attempt))
    steps, latest = store.steps(conn, attempt.id), changes.latest(conn, attempt.id)
    return Paper(steps, latest, Bookmarks.of(attempt))


def mark(conn: Connection, attempt: Attempt, submitted_at: datetime | None = None) -> list[Step]:
    """Store the last answers and their marks, and return the answered steps.

    Submitting skips every blank step. Otherwise those stay unanswered, as ones never reached do.
    """
    paper = read(conn, attempt)
    if done := [step for step in paper.steps if step.answered_at]:
        return done
    for step in paper.steps:
        last = {shown.name: paper.latest.get(shown.name) for shown in step.shown.items}
        at = max((c.at for c in last.values() if c and not c.blank), default=submitted_at)
        if at is None:
            continue
        if attempt.version.blueprint.marking == "caller":
            step = step._replace(marks={n: (c and c.mark) or 0 for n, c in last.items()})
        else:
            step = step._replace(answers={n: c.answer if c else None for n, c in last.items()})
        step = marks.marked(conn, step._replace(answered_at=at))
        done.append(marks.with_corrected_keys(conn, attempt.version, step, attempt.revision))
    store.answer_steps(conn, attempt.id, done)
    return done


def reopen(conn: Connection, attempt: Attempt) -> None:
    """Take a closed attempt's marks off. What its results rest on is kept for `verify`."""
    answered = step_table.c.attempt_id == attempt.id, step_table.c.answered_at.is_not(None)
    if attempt.level is not None:
        copied = ("attempt_id", "number", *_ANSWER_COLUMNS)
        rows = select(literal(attempt.revision), *step_table.c[copied]).where(*answered)
        conn.execute(reopened_steps.insert().from_select(("revision", *copied), rows))
    conn.execute(step_table.update().where(*answered).values(dict.fromkeys(_ANSWER_COLUMNS)))


def before_reopening(conn: Connection, attempt: Attempt, revision: int) -> Sequence[Step]:
    """The answered steps of this result, if the attempt has been reopened since."""
    if attempt.navigation != "free":
        return ()
    kept = reopened_steps.c
    mine = kept.attempt_id == attempt.id
    first = select(func.min(kept.revision)).where(mine, kept.revision >= revision).correlate(None)
    query = (
        select(*step_table.c["attempt_id", "number", "shown", "shown_at"], *kept[_ANSWER_COLUMNS])
        .where(step_table.c.attempt_id == attempt.id, step_table.c.number == kept.number)
        .where(mine, kept.revision == first.scalar_subquery())
    )
    return [store.step_from_row(row) for row in conn.execute(query.order_by(kept.number)).all()]


def erase(conn: Connection, attempt_id: str, step_numbers: Collection[int]) -> None:
    """Forget the answers to these steps that later ones have replaced, and any not yet marked."""
    changes.erase(conn, attempt_id, step_numbers)
    these = reopened_steps.c.attempt_id == attempt_id, reopened_steps.c.number.in_(step_numbers)
    conn.execute(reopened_steps.update().where(*these).values(answers=None))
