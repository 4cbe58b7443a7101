"""An exam's results at a glance."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pydantic import Field
from pydantic_core import from_json
from sqlalchemy import Connection, func, select

from cutline.db.database import off_loop
from cutline.db.statements import Query, Row
from cutline.db.tables.attempts import attempts, steps
from cutline.services.exams import exams
from cutline.services.results import marks_check
from cutline.services.results.listing import NOT_A_TRY_OUT, OF_THE_ERASED, flagged_counts
from cutline.services.values import Value

EXPOSURE_ATTEMPTS = 500
EXPOSURE_ANSWERS = 5000
MOST_SHOWN = 10


class Exposure(Value):
    attempts: int = Field(description="How many of the latest finished attempts were counted.")
    items_used: int
    most_shown: dict[str, float] = Field(description="The share of them that saw each item.")


class ResultsSummary(Value):
    simulated: bool = Field(description="Nobody real has started, so these count simulations.")
    provisional: bool
    statuses: dict[str, int]
    levels: dict[str, int] = Field(description="Finished attempts, lowest level first.")
    lengths: dict[int, int] = Field(description="Finished attempts by the items answered.")
    mean_items: float | None
    close_calls: int
    awaiting_decision: int = Field(description="Incomplete, or with a level in doubt.")
    flagged: int = Field(description="Attempts with an open flag from screening.")
    more_questions: int = Field(description="Cut short by a corrected key, at the same level.")
    marked_otherwise: int = Field(
        description="Attempts with a typed answer that today's rules would mark otherwise."
    )
    exposure: Exposure


def summarise(conn: Connection, exam_id: str) -> ResultsSummary:
    exam = exams.get(conn, exam_id)
    simulated = only_simulated(conn, exam_id)
    kinds = attempts.c["status", "level", "simulated", "length", "close_call", "review"]
    query = _counted(select(*kinds, func.count().label("size")), exam_id, simulated)
    groups = conn.execute(query.group_by(*kinds)).all()
    finished = [group for group in groups if group.status == "finished"]
    erased = conn.execute(query.where(OF_THE_ERASED).group_by(*kinds)).all()
    statuses = _tally(groups, "status")
    incomplete = statuses["incomplete"] - _tally(erased, "status")["incomplete"]
    reviews = _tally(finished, "review")
    reviews -= _tally([group for group in erased if group.status == "finished"], "review")
    lengths, levels = _tally(finished, "length"), _tally(finished, "level")
    return ResultsSummary(
        simulated=simulated,
        provisional=bool(exam.provisional),
        statuses=dict.fromkeys(("ready", "open", "finished", "incomplete", "void"), 0) | statuses,
        levels=dict.fromkeys(exam.levels, 0) | {k: n for k, n in levels.items() if k},
        lengths=dict(sorted(lengths.items())),
        mean_items=sum(k * n for k, n in lengths.items()) / lengths.total() if lengths else None,
        close_calls=_tally(finished, "close_call")[True],
        awaiting_decision=incomplete + reviews["level_in_doubt"],
        flagged=flagged_counts(conn, [exam_id]).get(exam_id, 0),
        more_questions=reviews["more_questions"],
        marked_otherwise=sum(each.attempts for each in marks_check.affected(conn, exam_id)),
        exposure=_exposure(conn, exam_id, simulated),
    )


def levels_given(conn: Connection, exam_id: str) -> list[str]:
    """Earlier versions of the exam may have named their levels otherwise."""
    query = select(attempts.c.level).distinct().filter_by(exam_id=exam_id, status="finished")
    return sorted(filter(None, conn.scalars(query)))


def only_simulated(conn: Connection, exam_id: str) -> bool:
    def any_started(simulated: bool) -> bool:
        query = _counted(select(attempts.c.status), exam_id, simulated)
        started = attempts.c.status.in_(("open", "finished", "incomplete"))
        return conn.execute(query.where(started).limit(1)).first() is not None

    return not any_started(False) and any_started(True)


def _counted(query: Query, exam_id: str, simulated: bool) -> Query:
    query = query.where(attempts.c.exam_id == exam_id, attempts.c.simulated == simulated)
    return query.where(NOT_A_TRY_OUT) if simulated else query


def _tally(groups: Sequence[Row], column: str) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for group in groups:
        counts[getattr(group, column)] += group.size
    return counts


def _exposure(conn: Connection, exam_id: str, simulated: bool) -> Exposure:
    """From the latest attempts, which keeps it quick and shows the exam as it is now."""
    query = _counted(select(*attempts.c["id", "answered"]), exam_id, simulated)
    query = query.where(attempts.c.status.not_in(("ready", "open", "incomplete", "void")))
    latest = conn.execute(query.order_by(attempts.c.id.desc()).limit(EXPOSURE_ATTEMPTS)).all()
    totals = accumulate(row.answered for row in latest)
    ids = [row.id for row, total in zip(latest, totals, strict=True) if total <= EXPOSURE_ANSWERS]
    shown = conn.scalars(select(steps.c.shown).where(steps.c.attempt_id.in_(ids))).all()
    seen = off_loop(_times_shown, shown)
    return Exposure(
        attempts=len(ids),
        items_used=len(seen),
        most_shown={name: count / len(ids) for name, count in seen.most_common(MOST_SHOWN)},
    )


def _times_shown(shown: Sequence[str]) -> Counter[str]:
    return Counter(item["name"] for step in shown for item in from_json(step)["items"])
