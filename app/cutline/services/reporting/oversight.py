"""What staff corrected in a version's attempts, and what screening flagged."""

from collections import Counter
from collections.abc import Sequence

from pydantic_core import from_json
from sqlalchemy import Connection, func, select

from cutline.db.database import off_loop
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.reviews import attempt_actions
from cutline.db.tables.screening import flags
from cutline.services.monitoring.screening import screenings
from cutline.services.monitoring.screening.screenings import Screening
from cutline.services.reporting.counts import count
from cutline.services.reporting.document import CorrectedKey, Figure, Oversight
from cutline.services.reporting.sittings import Edition, Period, Sitting
from cutline.wording import counted

_ROUNDING = 0.001  # seconds
_ACTIONS = {
    "marked_again": (
        ("key_corrected", "marked_again"),
        "Marked again",
        "Attempts whose marks changed with a corrected key or newer rules of marking.",
    ),
    "settled": (
        ("settled", "level_kept"),
        "Decided by staff",
        "Attempts whose level staff chose or upheld, which count at that level.",
    ),
    "reopened": (("reopened",), "Reopened", "Attempts that staff let go on, which count once."),
    "time_added": (("time_added",), "Given more time", "Attempts to which staff added time."),
}
_FLAGS = {
    "similar_answers": (
        "Similar answers",
        "Attempts whose answers were more like another's than chance explains.",
    ),
    "fast": ("Implausibly fast", "Attempts that were far quicker than the others."),
}


def oversight(conn: Connection, period: Period, edition: Edition) -> Oversight:
    dropped = edition.version.blueprint.form.facts.dropped
    closed = [each for each in edition.sittings if each.status in ("finished", "incomplete")]
    spans = {kind: screenings.spans(conn, period.exam_id, kind) for kind in _FLAGS}
    looked_at = {kind: off_loop(_within, own, closed) for kind, own in spans.items()}
    raised = _flags(conn, period, edition)
    why = "Not given: it needs these attempts to be screened for it, which staff do under Results."
    for key, figure in raised.items():
        if not (figure.value or looked_at.get(key, any(looked_at.values()))):
            raised[key] = figure.withheld(why)
    covered = max(looked_at.values())
    return Oversight(
        key_corrections=[
            CorrectedKey(item=row.item, at=row.at, dropped=row.item in dropped)
            for row in edition.corrections
        ],
        corrections=_corrections(conn, period, edition),
        screening=_about(screenings.latest(conn, period.exam_id), period, covered, len(closed)),
        flags=raised,
    )


def _corrections(conn: Connection, period: Period, edition: Edition) -> dict[str, Figure]:
    these = period.holds, attempts.c.version_id.in_(edition.ids), attempts.c.status != "void"
    acted = select(func.count(attempts.c.id.distinct())).join_from(attempt_actions, attempts)
    found = {}
    for key, (actions, label, says) in _ACTIONS.items():
        query = acted.where(*these, attempt_actions.c.action.in_(actions))
        found[key] = count(label, conn.execute(query).scalar_one(), says)
    revised = select(attempts.c.level, results.c.outcome).join_from(attempts, results)
    revised = revised.where(*these, attempts.c.level.is_not(None), attempts.c.revision > 1)
    changed = sum(
        off_loop(sum, (level != from_json(first)["level"] for level, first in rows))
        for rows in conn.execute(revised.where(results.c.revision == 1)).partitions(2000)
    )
    in_doubt = sum(each.in_doubt for each in edition.sittings)
    return found | {
        "level_changed": count(
            "Level changed", changed, "Attempts whose level is no longer the one first given."
        ),
        "in_doubt": count(
            "Awaiting a decision",
            in_doubt,
            "Attempts that a correction would move, which count at their old level for now.",
        ),
    }


def _flags(conn: Connection, period: Period, edition: Edition) -> dict[str, Figure]:
    """A void attempt keeps its flag here, since the flag may be why it is void."""
    query = select(flags.c.kind, flags.c.attempt_id, flags.c.cleared_at, attempts.c.status)
    query = query.join_from(flags, attempts, flags.c.attempt_id == attempts.c.id)
    raised = conn.execute(query.where(period.holds, attempts.c.version_id.in_(edition.ids))).all()
    kinds = Counter(row.kind for row in raised)
    void = {row.attempt_id for row in raised if row.status == "void"}
    waiting = {row.attempt_id for row in raised if not row.cleared_at} - void
    return {kind: count(label, kinds[kind], says) for kind, (label, says) in _FLAGS.items()} | {
        "void": count("Flagged and void", len(void), "Flagged attempts that staff annulled."),
        "open": count(
            "Flagged, not yet reviewed",
            len(waiting),
            "A flag asks staff to look, and neither proves cheating nor changes a result.",
        ),
    }


def _within(spans: Sequence[tuple[float, float, float]], closed: Sequence[Sitting]) -> int:
    """How many a screening took in. One that was still running then was left out."""
    return sum(
        any(
            first <= each.started <= last and each.started + 60 * each.minutes <= at + _ROUNDING
            for first, last, at in spans
        )
        for each in closed
    )


def _about(last: Screening | None, period: Period, covered: int, closed: int) -> str:
    if last is None or not covered:
        return "These attempts have not been screened for similar answers or implausible speed."
    day = last.at.astimezone(period.start.tzinfo)
    says = (
        f"Screening has taken in {covered:,} of this version's {counted(closed, 'closed attempt')}"
        f". The exam was last screened on {day.day} {day:%B %Y}, over "
        f"{counted(last.attempts, 'attempt')} at any of its versions."
    )
    return f"{says} {last.chance}" if last.by_chance else says
