"""Banks, and the listing of their current items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from cutline.db.statements import Row, one
from cutline.db.tables.banks import bank_items, banks, item_versions
from cutline.errors import InvalidInput, NotFound
from cutline.formats.banks.review_fields import Status
from cutline.items.item import Item
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks.item_versions import ItemVersion, load, version_from_row
from cutline.spelling import folded

ItemState = Literal["active", "draft", "retired", "gone"]
IN_THE_BANK = ("active", "draft")
AWAITS_APPROVAL = bank_items.c.draft_id.is_not(None) & bank_items.c.state.in_(IN_THE_BANK)
ENTRIES = select(
    item_versions,
    *bank_items.c["name", "position", "state", "draft_id", "writers", "author", "reference"],
).join_from(bank_items, item_versions)


@dataclass(frozen=True)
class Bank:
    id: str
    name: str
    listing_id: str
    revision: int
    created_at: datetime
    second_approver: bool = False


@dataclass(frozen=True)
class Listed:
    version: ItemVersion  # the one that exams get, while it is active
    state: ItemState
    draft: ItemVersion | None = None
    writers: tuple[str, ...] = ()
    author: str = ""
    reference: str = ""

    @property
    def newest(self) -> ItemVersion:
        return self.draft or self.version

    @property
    def approved(self) -> ItemVersion | None:
        return None if self.draft and self.draft.id == self.version.id else self.version

    @property
    def status(self) -> Status:
        return "draft" if self.draft else "approved"


def get(conn: Connection, bank_id: str) -> Bank:
    return Bank(*one(conn, select(banks).where(banks.c.id == bank_id), "bank"))


def lock(conn: Connection, bank_id: str) -> Bank:
    """Lock the bank for a change to its items, and return it as it was."""
    raised = banks.update().where(banks.c.id == bank_id).values(revision=banks.c.revision + 1)
    row = one(conn, raised.returning(banks), "bank")
    return replace(Bank(*row), revision=row.revision - 1)


def rename(conn: Connection, bank_id: str, name: str, stamp: Stamp) -> None:
    conn.execute(banks.update().where(banks.c.id == lock(conn, bank_id).id).values(name=name))
    audit.record(conn, stamp, "bank.renamed", bank_id, name)


def listed_in(conn: Connection, bank_id: str) -> ColumnElement[bool]:
    """The condition that picks a bank's rows of `bank_items`."""
    return bank_items.c.listing_id == get(conn, bank_id).listing_id


def listing(conn: Connection, bank_id: str) -> dict[str, Listed]:
    """Every item by name, in the bank's order. Big banks make this slow: call it in a job."""
    query = ENTRIES.where(listed_in(conn, bank_id)).order_by(bank_items.c.position)
    return {row.name: entry_from_row(conn, row) for row in conn.execute(query).all()}


def entries(conn: Connection, bank_id: str, names: Sequence[str]) -> dict[str, Listed]:
    """Those of a page's worth of names that the bank has, in use or not."""
    query = ENTRIES.where(listed_in(conn, bank_id), bank_items.c.name.in_(names))
    return {row.name: entry_from_row(conn, row) for row in conn.execute(query).all()}


def entry(conn: Connection, bank_id: str, name: str) -> Listed:
    if found := entries(conn, bank_id, [name]):
        return found[name]
    raise NotFound("There is no such item.")


def entry_from_row(conn: Connection, row: Row) -> Listed:
    version = version_from_row(row)
    draft = row.draft_id and (version if row.draft_id == row.id else load(conn, row.draft_id))
    return Listed(version, row.state, draft, tuple(row.writers or ()), row.author, row.reference)


def active_versions(conn: Connection, bank_id: str) -> dict[str, ItemVersion]:
    """The approved version of each item in use: all that may be given or calibrated."""
    listed = listing(conn, bank_id)
    active = {name: entry.version for name, entry in listed.items() if entry.state == "active"}
    if not active and any(entry.state == "draft" for entry in listed.values()):
        raise InvalidInput(
            "Every question in this bank is still a draft, and only approved ones are used. "
            "Approve them first.",
            code="only_drafts",
        )
    return active


def listing_row(listing_id: str, position: int, listed: Listed) -> dict[str, object]:
    return {"listing_id": listing_id, "position": position, **_columns(listed)}


def add_listing_rows(conn: Connection, rows: Sequence[dict[str, object]]) -> None:
    conn.execute(bank_items.insert(), rows)


def put(conn: Connection, locked: Bank, listed: Listed) -> None:
    """Replace the entry of an item that the bank has."""
    here = {"listing_id": locked.listing_id, "name": listed.version.item.name}
    conn.execute(bank_items.update().filter_by(**here), _columns(listed))


def _columns(listed: Listed) -> dict[str, object]:
    item = listed.version.item
    texts = dict.fromkeys(map(_words, (item, listed.newest.item) if listed.draft else (item,)))
    return {
        "name": item.name,
        "version_id": listed.version.id,
        "state": listed.state,
        "marking_id": listed.version.marking_id,
        "type": item.type,
        "topic": item.topic,
        "testlet": item.testlet,
        "has_difficulty": item.difficulty is not None,
        "level": item.level,
        "search_text": folded(" ".join(filter(None, (*texts, listed.author, listed.reference)))),
        "draft_id": listed.draft and listed.draft.id,
        "writers": list(listed.writers),
        "author": listed.author,
        "reference": listed.reference,
    }


def _words(item: Item) -> str:
    prompts = [part.text for part in item.parts] if item.type == "match" else []
    options = [option.text for option in item.options]
    return " ".join((item.name, item.text, *options, *prompts))
