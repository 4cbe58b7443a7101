"""What the entries of the audit log are about, by the names that those things have now."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select

from cutline.db.statements import Query
from cutline.db.tables.access import api_keys, audit_log, users
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import banks
from cutline.db.tables.classes import classes
from cutline.db.tables.exams import exams
from cutline.db.tables.lti import lti_platforms
from cutline.db.tables.outbox import outbox, webhooks
from cutline.db.tables.standards import standards

Kind = Literal[
    "exam", "attempt", "bank", "class", "user", "key", "webhook", "lms", "message", "standard"
]

# Each gives an id and a name. An attempt goes by its exam: the log names no examinee.
_NAMES: dict[Kind, Query] = {
    "exam": select(exams.c.id, exams.c.title),
    "attempt": select(attempts.c.id, exams.c.title).join_from(attempts, exams),
    "bank": select(banks.c.id, banks.c.name),
    "class": select(classes.c.id, classes.c.name),
    "standard": select(standards.c.id, standards.c.title),
    "user": select(users.c.id, users.c.name),
    "key": select(api_keys.c.id, api_keys.c.name),
    "webhook": select(webhooks.c.id, webhooks.c.name),
    "lms": select(lti_platforms.c.id, lti_platforms.c.name),
    "message": select(outbox.c.id, outbox.c.event),
}
_LAST_NAMES = select(audit_log.c.subject_id, audit_log.c.detail).where(
    audit_log.c.action.endswith(".deleted")
)


@dataclass(frozen=True)
class Subject:
    name: str | None = None
    kind: Kind | None = None  # None once it is gone


def named(conn: Connection, ids: Collection[str]) -> dict[str, Subject]:
    found = dict.fromkeys(ids, Subject())
    queries: list[tuple[Kind | None, Query]] = [(None, _LAST_NAMES), *_NAMES.items()]
    for kind, query in queries:
        rows = conn.execute(query.where(query.selected_columns[0].in_(ids)))
        found |= {row[0]: Subject(row[1], kind) for row in rows}
    return found
