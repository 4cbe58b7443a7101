"""The grade that a learner's attempts through one link earn."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from cutline.db.tables.attempts import attempts
from cutline.outbound.gradebook import FULL_MARKS
from cutline.services.attempts import records
from cutline.services.attempts.model import Attempt


@dataclass(frozen=True)
class Best:
    attempt: Attempt
    grade: float


def grade_of(attempt: Attempt) -> float | None:
    """Only a level earns a grade. The lowest earns 0, as Canvas takes any more as a pass."""
    levels = attempt.version.blueprint.levels
    if attempt.status != "finished" or attempt.level not in levels:
        return None
    rank = levels.index(attempt.level)
    if rank == 0:
        return 0.0
    return attempt.delivery.grades.get(
        levels[rank], round(FULL_MARKS * rank / (len(levels) - 1), 2)
    )


def best_of(sat: Sequence[Attempt]) -> Best | None:
    """Of equal grades the earliest counts, so that a retake never makes a pass late."""
    graded = [Best(each, grade) for each in sat if (grade := grade_of(each)) is not None]
    return max(graded, key=lambda best: best.grade, default=None)


def attempts_of(conn: Connection, enrolment_ids: Collection[str]) -> dict[str, list[Attempt]]:
    """Each enrolment's attempts, oldest first."""
    query = records.ATTEMPTS.where(attempts.c.enrolment_id.in_(enrolment_ids))
    found = defaultdict(list)
    for row in conn.execute(query.order_by(attempts.c.id)).all():
        found[row.enrolment_id].append(records.attempt_from_row(conn, row))
    return found
