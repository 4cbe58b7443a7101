"""Each item's comments and approvals. They go by its name, and so outlast its versions."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.tables.banks import item_notes
from cutline.formats.banks.review_fields import one_line
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.values import Value

NoteKind = Literal["comment", "imported", "approved", "vouched", "withdrawn", "key_corrected"]


class NewComment(Value):
    comment: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)
    ] = Field(examples=["Option C could also be right."])


class ItemNote(Value):
    kind: NoteKind = Field(
        description="`imported` is a comment from a file. `vouched` is the first of the two "
        "approvals that a key's draft needs where a second person must approve."
    )
    text: str
    version: int
    actor: str
    at: datetime


def row(
    bank_id: str, version: ItemVersion, kind: NoteKind, stamp: Stamp, text: str = ""
) -> dict[str, object]:
    note = ItemNote(kind=kind, text=text, version=version.number, actor=stamp.actor, at=stamp.now)
    return {"id": new_id(), "bank_id": bank_id, "item": version.item.name, **dict(note)}


def add(conn: Connection, rows: Sequence[dict[str, object]]) -> None:
    if rows:
        conn.execute(item_notes.insert(), rows)


def comment(conn: Connection, bank_id: str, name: str, new: NewComment, stamp: Stamp) -> None:
    version = banks.entry(conn, bank_id, name).newest
    add(conn, [row(bank_id, version, "comment", stamp, new.comment)])
    audit.record(conn, stamp, "bank.item_commented", bank_id, name)


def of_item(conn: Connection, bank_id: str, name: str) -> list[ItemNote]:
    """Oldest first."""
    query = select(*(item_notes.c[column] for column in ItemNote.model_fields))
    rows = conn.execute(query.filter_by(bank_id=bank_id, item=name).order_by(item_notes.c.id))
    return [ItemNote(**each._asdict()) for each in rows]


def comment_lines(conn: Connection, bank_id: str) -> dict[str, list[str]]:
    """By item, as a file holds them. An import knows by these lines what it need not add."""
    query = select(item_notes).filter_by(bank_id=bank_id).order_by(item_notes.c.id)
    lines = defaultdict(list)
    for note in conn.execute(query.where(item_notes.c.kind.in_(("comment", "imported")))):
        signature = f"{note.actor}, {note.at:%Y-%m-%d}: " if note.kind == "comment" else ""
        lines[note.item].append(one_line(signature + note.text))
    return dict(lines)
