"""Who changed what."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from cutline.db.columns import new_id
from cutline.db.tables.access import audit_log


@dataclass(frozen=True)
class Stamp:
    """Who makes a change, and when."""

    actor: str
    now: datetime


def record(conn: Connection, stamp: Stamp, action: str, subject_id: str, detail: str = "") -> None:
    """Log `action` (such as "exam.published"). Never name an examinee: they can be erased."""
    conn.execute(
        audit_log.insert().values(
            id=new_id(),
            at=stamp.now,
            actor=stamp.actor,
            action=action,
            subject_id=subject_id,
            detail=detail,
        )
    )
