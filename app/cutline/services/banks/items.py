"""Find a bank's items, and change them one at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Row, in_order, one
from cutline.db.tables.banks import bank_items
from cutline.errors import Conflict, InvalidInput
from cutline.formats.banks.review_fields import Status, one_line
from cutline.formats.banks.table.item_fields import item_from_fields
from cutline.formats.banks.table.key_cells import FLAGS
from cutline.formats.io.limits import MAX_ITEMS
from cutline.items.item import OPTION_IDS, Item, ItemType
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import attachments, banks, item_versions
from cutline.services.banks.attachments import Attachment
from cutline.services.banks.banks import Bank, ItemState, Listed
from cutline.services.banks.item_views import (
    ItemDetail,
    ItemFields,
    ItemLine,
    Label,
    Source,
    heading,
    is_unnamed,
    line_of,
    version_detail,
    written_fields,
)
from cutline.services.banks.review import approving, drafts, notes
from cutline.services.values import Value
from cutline.spelling import folded

MOST_WORDS = 20


class ItemReview(Value):
    """What is said about an item as it is saved. It makes no new version."""

    status: Status | None = Field(
        None,
        description="By default a new item is approved, and an edited one keeps its status. Where "
        "a second person must approve, whatever is written is a draft.",
    )
    author: Label | None = Field(None, description="Left out, it stays as it is.")
    reference: Source | None = Field(None, description="Where the answer can be checked.")


_UNSAID = ItemReview()


class ItemFilter(Value):
    search: str = ""
    topic: str | None = None
    type: ItemType | None = None
    state: ItemState | None = None
    status: Status | None = None


def read_fields(fields: ItemFields) -> Item:
    cells = {
        name: text
        for name, text in fields
        if isinstance(text, str) and name in ItemFields.model_fields
    }
    cells |= dict(zip(OPTION_IDS, fields.options, strict=False))
    cells |= {flag: "yes" for flag in FLAGS if getattr(fields, flag)}
    if not any(text.strip() for name, text in cells.items() if name not in ("format", *FLAGS)):
        raise InvalidInput("Write the question.")
    # `add` gives the name: the one made up here would not suit an item without text.
    item = item_from_fields(cells | {"item": fields.item.strip() or "unnamed"})
    if fields.difficulty.strip() and item.difficulty is None:
        raise InvalidInput(
            "The difficulty must be easy, medium, hard, or a share such as 70%. "
            "A name such as B1 goes under the level."
        )
    return item if fields.item.strip() else item.model_copy(update={"name": ""})


def editable(item: Item) -> tuple[ItemFields, dict[int, Attachment]]:
    """With tags for its files, unless saving those as they are would change the item."""
    bare, files = attachments.detached(item)
    fields = written_fields(bare)
    with suppress(InvalidInput):
        if not files or attachments.attached(read_fields(fields), files) == item:
            return fields, files
    return written_fields(item), {}


def search(
    conn: Connection,
    bank_id: str,
    wanted: ItemFilter,
    cursor: str | None,
    limit: int = PAGE_SIZE,
    *,
    newest: bool = False,
) -> Page[ItemLine]:
    """In the bank's order. Every word must be in the item's text, name, author or reference."""
    labels = wanted.model_dump(exclude={"search", "status"}, exclude_none=True)
    words = folded(wanted.search).split()[:MOST_WORDS]
    query = (
        banks.ENTRIES.where(banks.listed_in(conn, bank_id))
        .where(*(bank_items.c[name] == value for name, value in labels.items()))
        .where(*(bank_items.c.search_text.contains(word, autoescape=True) for word in words))
    )
    if wanted.status:
        is_approved = bank_items.c.draft_id.is_(None)
        query = query.where(banks.AWAITS_APPROVAL if wanted.status == "draft" else is_approved)
    page = in_order(conn, query, bank_items.c.position, cursor, limit)
    listed = (banks.entry_from_row(conn, row) for row in page.rows)
    return Page([line_of(each, newest=newest) for each in listed], page.next_cursor)


def named(conn: Connection, bank_id: str, names: Sequence[str]) -> dict[str, ItemLine]:
    entries = banks.entries(conn, bank_id, names)
    return {name: line_of(entry, newest=False) for name, entry in entries.items()}


def headings(conn: Connection, bank_id: str, names: Sequence[str]) -> dict[str, str]:
    entries = banks.entries(conn, bank_id, list(filter(is_unnamed, names)))
    texts = {name: entry.version.item.text for name, entry in entries.items()}
    return {name: heading(name, texts.get(name)) for name in names}


def get(conn: Connection, bank_id: str, name: str) -> ItemDetail:
    entry = banks.entry(conn, bank_id, name)
    return ItemDetail(
        **dict(line_of(entry)),
        versions=[
            version_detail(version) for version in item_versions.history(conn, entry.newest.id)
        ],
        writers=list(entry.writers),
        notes=notes.of_item(conn, bank_id, name),
    )


def neighbours(conn: Connection, bank_id: str, name: str) -> tuple[str | None, str | None]:
    """The items just before and after this one, less those retired or gone."""
    place, position = _row(conn, bank_id, name).position, bank_items.c.position
    names = select(bank_items.c.name).where(banks.listed_in(conn, bank_id)).limit(1)
    names = names.where(bank_items.c.state.in_(banks.IN_THE_BANK))
    return (
        conn.scalar(names.where(position < place).order_by(position.desc())),
        conn.scalar(names.where(position > place).order_by(position)),
    )


def shown_with(conn: Connection, bank_id: str, name: str) -> list[Item]:
    """The item's newest version, among the others of its testlet."""
    item = banks.entry(conn, bank_id, name).newest.item
    if not item.testlet:
        return [item]
    mates = (bank_items.c.testlet == item.testlet) & bank_items.c.state.in_(banks.IN_THE_BANK)
    query = banks.ENTRIES.where(banks.listed_in(conn, bank_id), mates | (bank_items.c.name == name))
    rows = conn.execute(query.order_by(bank_items.c.position)).all()
    return [banks.entry_from_row(conn, row).newest.item for row in rows]


def add(
    conn: Connection, bank_id: str, item: Item, stamp: Stamp, review: ItemReview = _UNSAID
) -> ItemDetail:
    bank = banks.lock(conn, bank_id)
    listing_id = bank.listing_id
    _refuse_textless_among_questions(conn, listing_id, item)
    size = select(func.count()).where(bank_items.c.listing_id == listing_id)
    position = conn.execute(size).scalar_one()  # no row is ever removed from a listing
    if position >= MAX_ITEMS:
        raise InvalidInput(f"A bank holds at most {MAX_ITEMS:,} items. Start another.")

    def taken(name: str) -> bool:
        return bool(conn.scalar(size.where(bank_items.c.name == name)))

    name = item.name or next(f"Q{n}" for n in count(position + 1) if not taken(f"Q{n}"))
    if taken(name):
        raise Conflict(f"The bank has an item named “{name}” already.", code="name_taken")
    entry = drafts.written(None, item.model_copy(update={"name": name}), stamp)
    item_versions.add(conn, entry.newest)
    entry = _reviewed(conn, bank, entry, review, "approved", stamp)
    banks.add_listing_rows(conn, [banks.listing_row(listing_id, position, entry)])
    audit.record(conn, stamp, "bank.item_added", bank_id, name)
    return get(conn, bank_id, name)


def edit(
    conn: Connection,
    bank_id: str,
    name: str,
    item: Item,
    replaces: int | None,
    stamp: Stamp,
    review: ItemReview = _UNSAID,
) -> ItemDetail:
    """Make a new version, unless nothing differs. Published exams keep the one that they have."""
    bank = banks.lock(conn, bank_id)
    old = banks.entry(conn, bank_id, name)
    if item.name not in ("", name):
        raise InvalidInput("An item's name cannot change: answers and calibrations refer to it.")
    new = drafts.written(old, item.model_copy(update={"name": name}), stamp)
    if new is not old:
        if old.newest.item.type and not item.type:
            raise InvalidInput("Write the question. To stop using this item, retire it.")
        if replaces not in (None, old.newest.number):
            raise Conflict(
                f"Someone has saved version {old.newest.number} of this item in the meantime. "
                "Look at that, then make your change again.",
                code="item_changed",
            )
        if new.draft:
            item_versions.add(conn, new.draft)
        detail = f"{name}, {'' if new.draft else 'back to '}version {new.newest.number}"
        audit.record(conn, stamp, "bank.item_edited", bank_id, detail)
    new = _reviewed(conn, bank, new, review, old.status, stamp)
    if (new.author, new.reference) != (old.author, old.reference):
        audit.record(conn, stamp, "bank.item_source_changed", bank_id, name)
    banks.put(conn, bank, new)
    return get(conn, bank_id, name)


def set_state(
    conn: Connection, bank_id: str, name: str, state: Literal["active", "retired"], stamp: Stamp
) -> ItemDetail:
    """An item that has no approved version comes back as a draft."""
    bank = banks.lock(conn, bank_id)
    old = banks.entry(conn, bank_id, name)
    new = replace(old, state="retired") if state == "retired" else drafts.restored(old)
    if new.state != old.state:
        banks.put(conn, bank, new)
        action = "bank.item_retired" if state == "retired" else "bank.item_restored"
        audit.record(conn, stamp, action, bank_id, name)
    return get(conn, bank_id, name)


def _reviewed(
    conn: Connection, bank: Bank, entry: Listed, review: ItemReview, usual: Status, stamp: Stamp
) -> Listed:
    author, reference = (text and one_line(text) for text in (review.author, review.reference))
    entry = drafts.described(entry, author, reference)
    if entry.draft and bank.second_approver and review.status == "approved":
        raise Conflict(approving.SECOND_PERSON, code="second_approver")
    if not entry.draft or bank.second_approver or (review.status or usual) == "draft":
        return entry
    notes.add(conn, [notes.row(bank.id, entry.draft, "approved", stamp)])
    audit.record(conn, stamp, "bank.items_approved", bank.id, entry.draft.item.name)
    return drafts.approved(entry)


def _refuse_textless_among_questions(conn: Connection, listing_id: str, item: Item) -> None:
    """One item without text would keep the whole bank from being sat in a browser."""
    kinds = select(bank_items.c.type).filter_by(listing_id=listing_id).distinct()
    kinds = kinds.where(bank_items.c.state.in_(banks.IN_THE_BANK))
    if not item.type and (present := conn.scalars(kinds).all()) and all(present):
        raise InvalidInput("Write the question: every other item of this bank has one.")


def _row(conn: Connection, bank_id: str, name: str) -> Row:
    query = select(bank_items).where(banks.listed_in(conn, bank_id), bank_items.c.name == name)
    return one(conn, query, "item")
