"""Turn the outbox's notes that a grade has changed into scores, and send them.

A score is worked out at its first try, from what has been committed by then. So two attempts that
change at once cannot leave a stale grade, and the last answer's transaction has little to do.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cutline.db.database import Database
from cutline.db.statements import Row, one
from cutline.db.tables.exams import enrolments, examinees
from cutline.db.tables.lti import lti_placements
from cutline.db.tables.outbox import outbox
from cutline.outbound.gradebook import Gradebook, Score
from cutline.outbound.lms import Credentials, Lms
from cutline.services.lti import grades, placements, platforms, signing
from cutline.services.lti.placements import Placement
from cutline.services.lti.platforms import Platform
from cutline.services.outbox import leases

# Moodle refuses a score unless it is later than the one before, in whole seconds.
SPACING = timedelta(seconds=1)


@dataclass(frozen=True)
class Outgoing:
    message: Row
    platform: Platform
    placement: Placement
    score: Score


def lease(conn: Connection, platform_id: str, now: datetime) -> list[Outgoing]:
    taken: dict[str, Outgoing] = {}
    due = leases.due(conn, platform_id, now)
    platform = platforms.get(conn, platform_id)
    for message in due:
        learner = _learner(conn, message.enrolment_id)
        placement = placements.get(conn, learner.placement)
        if placement.exam_id != learner.exam_id:
            _supersede(conn, [message.id])
            continue
        # One at a time for each learner, and for a link whose column may have to be made.
        turn = message.enrolment_id if placement.line_item_url else placement.id
        if turn not in taken:
            score = _score(conn, message, learner.identifier, now)
            taken[turn] = Outgoing(message, platform, placement, score)
    leases.lease(conn, [each.message for each in taken.values()], now)
    return list(taken.values())


async def send(db: Database, lms: Lms, outgoing: Outgoing, now: datetime) -> None:
    platform, placement = outgoing.platform, outgoing.placement
    audience = platform.token_audience or platform.token_url
    key = await signing.current_key(db, now)
    credentials = Credentials(platform.token_url, audience, platform.client_id, key)
    gradebook = Gradebook(lms, credentials, placement.scopes, now)
    line_item = placement.line_item_url
    if line_item is None:
        assert placement.line_items_url is not None
        line_item = await gradebook.find_line_item(
            placement.line_items_url, placement.resource_link_id, placement.title or "Cutline exam"
        )
        await db.write(_keep_line_item, placement.id, line_item)
    await gradebook.put_score(line_item, outgoing.score)


def _score(conn: Connection, message: Row, user_id: str, now: datetime) -> Score:
    """A retry repeats the first try's score and time, so it cannot overwrite a newer grade."""
    if message.tries:
        return Score.model_validate_json(message.payload)
    theirs = conn.execute(select(outbox).filter_by(enrolment_id=message.enrolment_id)).all()
    unsent = [row for row in theirs if row.status in ("waiting", "failed")]
    _supersede(conn, [row.id for row in unsent if row.id != message.id])
    best = grades.best_of(grades.attempts_of(conn, [message.enrolment_id])[message.enrolment_id])
    told = best and best.attempt.delivery.feedback != "nothing"
    score = Score(
        user_id=user_id,
        grade=best.grade if best else None,
        comment=best.attempt.level if best and told else None,
        submitted_at=best.attempt.active_at if best else None,
        new_submission=best is not None and any(map(_is_submission, unsent)),
        timestamp=max([now, *(moment + SPACING for row in theirs for moment in _moments(row))]),
    )
    conn.execute(outbox.update().filter_by(id=message.id).values(payload=score.model_dump_json()))
    return score


def _is_submission(message: Row) -> bool:
    if message.payload:
        return Score.model_validate_json(message.payload).new_submission
    return bool(message.event == "attempt.finished")


def _moments(message: Row) -> list[datetime]:
    """An LMS may date a score by its timestamp or by its arrival."""
    if message.payload is None:
        return []
    timestamp = Score.model_validate_json(message.payload).timestamp
    return [timestamp, message.tried_at or timestamp]


def _supersede(conn: Connection, message_ids: list[str]) -> None:
    if message_ids:
        conn.execute(
            outbox.update().where(outbox.c.id.in_(message_ids)).values(status="superseded")
        )


def _learner(conn: Connection, enrolment_id: str) -> Row:
    query = select(*enrolments.c["placement", "exam_id"], examinees.c.identifier)
    query = query.join_from(enrolments, examinees).where(enrolments.c.id == enrolment_id)
    return one(conn, query, "enrolment")


def _keep_line_item(conn: Connection, placement_id: str, url: str) -> None:
    conn.execute(lti_placements.update().filter_by(id=placement_id).values(line_item_url=url))
