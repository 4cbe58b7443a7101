"""Which results of an exam earn a certificate."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import locked, one
from cutline.db.tables.certificates import certificate_rules
from cutline.db.tables.exams import exams as exam_table
from cutline.services.exams import exams
from cutline.services.values import Value


class CertificateRule(Value):
    level: str | None = Field(
        description="This level or any above it earns a certificate. Null means that none does.",
        examples=["pass"],
    )
    valid_months: int | None = Field(
        None, ge=1, le=1200, description="From the day of the sitting. Null means for good."
    )


@dataclass(frozen=True)
class StoredRule:
    level: str
    levels: Sequence[str]
    valid_months: int | None

    def level_among(self, levels: Sequence[str]) -> str | None:
        """Its level in any version: the one of that name or else, if renamed, in that place."""
        if self.level in levels:
            place = levels.index(self.level)
        elif len(levels) == len(self.levels):
            place = self.levels.index(self.level)
        else:
            return None
        return levels[place] if place else None  # everyone reaches the lowest


def stored(conn: Connection, exam_id: str) -> StoredRule | None:
    query = select(*certificate_rules.c["level", "levels", "valid_months"])
    row = conn.execute(query.filter_by(exam_id=exam_id)).first()
    return StoredRule(*row) if row else None


def get(conn: Connection, exam_id: str) -> CertificateRule:
    """By the names that the exam's levels have now."""
    levels, rule = exams.get(conn, exam_id).levels, stored(conn, exam_id)
    if rule is None:
        return CertificateRule(level=None)
    return CertificateRule(level=rule.level_among(levels), valid_months=rule.valid_months)


def lock(conn: Connection, exam_id: str) -> None:
    """No certificate is issued on terms that are being changed."""
    one(conn, locked(select(exam_table.c.id).filter_by(id=exam_id)), "exam")


def state(conn: Connection, exam_id: str, hold: bool) -> dict[str, object]:
    """What the form for the rule shows, to tell whether its page is out of date."""
    if hold:
        lock(conn, exam_id)
    rule = get(conn, exam_id)
    return {"the level": rule.level, "how long a certificate is valid": rule.valid_months}
