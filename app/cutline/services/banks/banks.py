"""Banks, and the listing of their current items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from cutline.db.statements import one
from cutline.db.tables.banks import bank_items, banks, item_versions
from cutline.items.item import Item
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks.item_versions import ItemVersion, version_from_row
from cutline.spelling import folded

ItemState = Literal["active", "retired", "gone"]


@dataclass(frozen=True)
class Bank:
    id: str
    name: str
    listing_id: str
    revision: int
    created_at: datetime


@dataclass(frozen=True)
class Listed:
    version: ItemVersion
    state: ItemState


def get(conn: Connection, bank_id: str) -> Bank:
    return Bank(*one(conn, select(banks).where(banks.c.id == bank_id), "bank"))


def lock(conn: Connection, bank_id: str) -> Bank:
    """Lock the bank for a change to its items, and return it as it was."""
    raised = banks.update().where(banks.c.id == bank_id).values(revision=banks.c.revision + 1)
    row = one(conn, raised.returning(banks), "bank")
    return Bank(row.id, row.name, row.listing_id, row.revision - 1, row.created_at)


def rename(conn: Connection, bank_id: str, name: str, stamp: Stamp) -> None:
    conn.execute(banks.update().where(banks.c.id == lock(conn, bank_id).id).values(name=name))
    audit.record(conn, stamp, "bank.renamed", bank_id, name)


def listed_in(conn: Connection, bank_id: str) -> ColumnElement[bool]:
    """The condition that picks a bank's rows of `bank_items`."""
    return bank_items.c.listing_id == get(conn, bank_id).listing_id


def listing(conn: Connection, bank_id: str) -> dict[str, Listed]:
    """Every item by name, in the bank's order. Big banks make this slow: call it in a job."""
    query = (
        select(item_versions, bank_items.c.name, bank_items.c.state)
        .join_from(bank_items, item_versions)
        .where(listed_in(conn, bank_id))
        .order_by(bank_items.c.position)
    )
    return {row.name: Listed(version_from_row(row), row.state) for row in conn.execute(query)}


def active_versions(conn: Connection, bank_id: str) -> dict[str, ItemVersion]:
    listed = listing(conn, bank_id)
    return {name: entry.version for name, entry in listed.items() if entry.state == "active"}


def listing_row(listing_id: str, position: int, listed: Listed) -> dict[str, object]:
    item = listed.version.item
    return {
        "listing_id": listing_id,
        "name": item.name,
        "position": position,
        "version_id": listed.version.id,
        "state": listed.state,
        "marking_id": listed.version.marking_id,
        "type": item.type,
        "topic": item.topic,
        "testlet": item.testlet,
        "level": item.level,
        "has_difficulty": item.difficulty is not None,
        "search_text": _search_text(item),
    }


def add_listing_rows(conn: Connection, rows: Sequence[dict[str, object]]) -> None:
    conn.execute(bank_items.insert(), rows)


def _search_text(item: Item) -> str:
    prompts = [part.text for part in item.parts] if item.type == "match" else []
    options = [option.text for option in item.options]
    return folded(" ".join((item.name, item.text, *options, *prompts)))
