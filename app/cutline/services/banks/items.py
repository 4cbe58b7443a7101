"""Find a bank's items, and change them one at a time."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_serializer
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, Row, in_order, one
from cutline.db.tables.banks import bank_items
from cutline.db.tables.banks import item_versions as version_table
from cutline.errors import Conflict, InvalidInput
from cutline.formats.banks.table.item_fields import fields_of, item_from_fields
from cutline.formats.banks.table.key_cells import FLAGS
from cutline.formats.io.limits import MAX_ITEMS
from cutline.items.content.formulas import excerpt
from cutline.items.item import OPTION_IDS, Item, ItemType
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import attachments, banks, item_versions
from cutline.services.banks.attachments import Attachment
from cutline.services.banks.banks import ItemState, Listed
from cutline.services.banks.item_content import ItemContent, content_of
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.values import Value
from cutline.spelling import folded

Source = Annotated[str, StringConstraints(max_length=100_000)]
Label = Annotated[str, StringConstraints(max_length=200)]
MOST_WORDS = 20


class ItemFields(Value):
    """An item as it is written in a row of a bank table."""

    item: Label = Field("", description="Its name, which never changes. Default: the next Qn.")
    type: ItemType | None = Field(None, description="By default, told from options and answer.")
    question: Source = Field("", description="Empty for an item that its caller shows.")
    options: list[Source] = Field([], max_length=len(OPTION_IDS), description="A, B, C ...")
    answer: Source = Field(
        "",
        description="`B`, `A,C`, accepted texts as `colour|color`, or `3.14 ± 0.01`. For `match`, "
        "a pair on each line, as `cat -> mew`. Gaps stand in the question, as `{{Rome}}`.",
    )
    marks: Label = Field(
        "", description="What it is worth. Default: 1.", coerce_numbers_to_str=True
    )
    partial_credit: Source = Field("", description="As in a bank table, such as `B = 50%`.")
    answer_feedback: Source = Field("", description="Such as `B = Too few|C = Too many`.")
    answer_unit: Label = Field("", description="Shown beside a number's box, as `kg`.")
    rejected: Source = Field("", description="Texts that are wrong although the key matches them.")
    format: Literal["text", "markdown", "html"] = "text"
    shuffle: bool = False
    case_sensitive: bool = False
    exact: bool = Field(False, description="Capitals, punctuation and spacing all count.")
    wildcards: bool = False
    passage: Source = ""
    feedback: Source = ""
    topic: Label = ""
    testlet: Label = ""
    dimension: Label = ""
    enemies: Source = Field("", description="Items never to give with this one, with commas.")
    difficulty: Label = Field("", description="easy, medium, hard, or the share right, as `0.7`.")
    level: Label = Field("", description="Such as `B1`: people at that level usually get it right.")


class ItemFilter(Value):
    search: str = ""
    topic: str | None = None
    type: ItemType | None = None
    state: ItemState | None = None


class ItemLine(Value):
    item: str
    state: ItemState = Field(description="`retired` by staff, or `gone` from a corrected file.")
    version: int
    type: ItemType | None
    topic: str | None
    question: str = Field(description="As plain text.")
    options: list[str]
    key: list[str] = Field(description="The right options' text, or the accepted answers.")
    excerpt_html: str = Field("", description="The question's start, with its formulas.")
    key_html: list[str] = Field([], description="The key, with its formulas and pictures.")


class VersionDetail(Value):
    version: int
    created_at: datetime
    marking_changed: bool = Field(description="Whether this version changed the key or options.")
    fields: ItemFields = Field(description="What to send to edit it, or to bring it back.")
    content: Item = Field(description="Safe HTML, in which `media/DIGEST` is a stored file.")

    @field_serializer("content")
    def _in_one_shape(self, item: Item) -> ItemContent:
        return content_of(item)


class ItemDetail(ItemLine):
    versions: list[VersionDetail] = Field(description="Newest first.")


def read_fields(fields: ItemFields) -> Item:
    cells = {name: text for name, text in fields if isinstance(text, str)}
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


def written_fields(item: Item) -> ItemFields:
    cells = fields_of(item)
    # An empty option that the file had keeps its place, since the key names options by letter.
    last = max(cells.keys() & set(OPTION_IDS), default=None)
    letters = OPTION_IDS[: OPTION_IDS.index(last) + 1] if last else ()
    options = [cells.pop(letter, "") for letter in letters]
    flags = {flag: flag in cells for flag in FLAGS}
    # Not validated: a file may hold longer texts than a form may.
    return ItemFields.model_construct(None).model_copy(
        update={**cells, **flags, "options": options}
    )


def editable(item: Item) -> tuple[ItemFields, dict[int, Attachment]]:
    """With tags for its files, unless saving those as they are would change the item."""
    bare, files = attachments.detached(item)
    fields = written_fields(bare)
    with suppress(InvalidInput):
        if not files or attachments.attached(read_fields(fields), files) == item:
            return fields, files
    return written_fields(item), {}


def line_of(listed: Listed) -> ItemLine:
    item = listed.version.item
    return ItemLine(
        item=item.name,
        state=listed.state,
        version=listed.version.number,
        type=item.type,
        topic=item.topic,
        question=item.text,
        options=[option.text for option in item.options],
        key=item.key_texts(),
        excerpt_html=excerpt(item.text),
        key_html=item.key_html(item.options, "point"),
    )


def search(
    conn: Connection, bank_id: str, wanted: ItemFilter, cursor: str | None, limit: int = PAGE_SIZE
) -> Page[ItemLine]:
    """In the bank's order. Every word of the search must be in the name, question or options."""
    labels = wanted.model_dump(exclude={"search"}, exclude_none=True)
    words = folded(wanted.search).split()[:MOST_WORDS]
    query = (
        select(version_table, *bank_items.c["state", "position"])
        .join_from(bank_items, version_table)
        .where(banks.listed_in(conn, bank_id))
        .where(*(bank_items.c[name] == value for name, value in labels.items()))
        .where(*(bank_items.c.search_text.contains(word, autoescape=True) for word in words))
    )
    page = in_order(conn, query, bank_items.c.position, cursor, limit)
    listed = (Listed(item_versions.version_from_row(row), row.state) for row in page.rows)
    return Page([line_of(each) for each in listed], page.next_cursor)


def named(conn: Connection, bank_id: str, names: Sequence[str]) -> dict[str, ItemLine]:
    """Those of a page's worth of names that the bank has, in use or not."""
    query = select(version_table, bank_items.c.state).join_from(bank_items, version_table)
    rows = conn.execute(query.where(banks.listed_in(conn, bank_id), bank_items.c.name.in_(names)))
    lines = (line_of(Listed(item_versions.version_from_row(row), row.state)) for row in rows)
    return {line.item: line for line in lines}


def get(conn: Connection, bank_id: str, name: str) -> ItemDetail:
    row = _row(conn, bank_id, name)
    history = item_versions.history(conn, row.version_id)
    line = line_of(Listed(history[0], row.state))
    return ItemDetail(**dict(line), versions=[_detail(version) for version in history])


def neighbours(conn: Connection, bank_id: str, name: str) -> tuple[str | None, str | None]:
    """The items in use just before and after this one."""
    place, position = _row(conn, bank_id, name).position, bank_items.c.position
    names = select(bank_items.c.name).where(banks.listed_in(conn, bank_id)).limit(1)
    names = names.where(bank_items.c.state == "active")
    return (
        conn.scalar(names.where(position < place).order_by(position.desc())),
        conn.scalar(names.where(position > place).order_by(position)),
    )


def shown_with(conn: Connection, bank_id: str, name: str) -> list[Item]:
    """The item, among the others of its testlet."""
    version = item_versions.load(conn, _row(conn, bank_id, name).version_id)
    if not version.item.testlet:
        return [version.item]
    query = select(bank_items.c.version_id).where(banks.listed_in(conn, bank_id))
    query = query.where(bank_items.c.testlet == version.item.testlet)
    query = query.where((bank_items.c.state == "active") | (bank_items.c.name == name))
    ids = conn.scalars(query.order_by(bank_items.c.position)).all()
    return [item_versions.load(conn, version_id).item for version_id in ids]


def add(conn: Connection, bank_id: str, item: Item, stamp: Stamp) -> ItemDetail:
    listing_id = banks.lock(conn, bank_id).listing_id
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
    version = item_versions.next_version(None, item.model_copy(update={"name": name}), stamp.now)
    item_versions.add(conn, version)
    row = banks.listing_row(listing_id, position, Listed(version, "active"))
    banks.add_listing_rows(conn, [row])
    audit.record(conn, stamp, "bank.item_added", bank_id, name)
    return get(conn, bank_id, name)


def edit(
    conn: Connection, bank_id: str, name: str, item: Item, replaces: int | None, stamp: Stamp
) -> ItemDetail:
    """Make a new version, unless nothing differs. Published exams keep the one that they have."""
    banks.lock(conn, bank_id)
    row = _row(conn, bank_id, name)
    if item.name not in ("", name):
        raise InvalidInput("An item's name cannot change: answers and calibrations refer to it.")
    old = item_versions.load(conn, row.version_id)
    new = item_versions.next_version(old, item.model_copy(update={"name": name}), stamp.now)
    if new is not old:
        if old.item.type and not item.type:
            raise InvalidInput("Write the question. To stop using this item, retire it.")
        if replaces not in (None, old.number):
            raise Conflict(
                f"Someone has saved version {old.number} of this item in the meantime. "
                "Look at that, then make your change again.",
                code="item_changed",
            )
        item_versions.add(conn, new)
        values = banks.listing_row(row.listing_id, row.position, Listed(new, row.state))
        _update(conn, row, values)
        audit.record(conn, stamp, "bank.item_edited", bank_id, f"{name}, version {new.number}")
    return get(conn, bank_id, name)


def set_state(
    conn: Connection, bank_id: str, name: str, state: Literal["active", "retired"], stamp: Stamp
) -> ItemDetail:
    banks.lock(conn, bank_id)
    row = _row(conn, bank_id, name)
    if row.state != state:
        _update(conn, row, {"state": state})
        action = "bank.item_retired" if state == "retired" else "bank.item_restored"
        audit.record(conn, stamp, action, bank_id, name)
    return get(conn, bank_id, name)


def _refuse_textless_among_questions(conn: Connection, listing_id: str, item: Item) -> None:
    """One item without text would keep the whole bank from being sat in a browser."""
    kinds = select(bank_items.c.type).filter_by(listing_id=listing_id, state="active").distinct()
    if not item.type and (present := conn.scalars(kinds).all()) and all(present):
        raise InvalidInput("Write the question: every other item of this bank has one.")


def _row(conn: Connection, bank_id: str, name: str) -> Row:
    query = select(bank_items).where(banks.listed_in(conn, bank_id), bank_items.c.name == name)
    return one(conn, query, "item")


def _update(conn: Connection, row: Row, values: dict[str, object]) -> None:
    change = bank_items.update().filter_by(listing_id=row.listing_id, name=row.name)
    conn.execute(change.values(values))


def _detail(version: ItemVersion) -> VersionDetail:
    return VersionDetail(
        version=version.number,
        created_at=version.created_at,
        marking_changed=version.number > 1 and version.marking_id == version.id,
        fields=written_fields(version.item),
        content=version.item,
    )
