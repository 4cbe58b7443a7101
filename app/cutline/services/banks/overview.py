"""Banks at a glance: what they hold, and how much of that is calibrated."""

from collections import Counter
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import PAGE_SIZE, Page, newest_first, one
from cutline.db.tables.banks import bank_items, banks, calibration_items, calibrations
from cutline.services.banks.banks import AWAITS_APPROVAL, get, listed_in
from cutline.services.values import Value

_IN_USE = bank_items.c.state == "active"
_LATEST = select(func.max(calibrations.c.id)).where(calibrations.c.bank_id == banks.c.id)
_ITEMS = select(func.count()).where(bank_items.c.listing_id == banks.c.listing_id, _IN_USE)
_SUMMARIES = select(
    *banks.c["id", "name", "created_at"],
    _ITEMS.scalar_subquery().label("item_count"),
    _LATEST.scalar_subquery().label("calibration_id"),
)


class BankSummary(Value):
    id: str
    name: str
    item_count: int = Field(description="Items in use: approved, and neither retired nor gone.")
    calibration_id: str | None = Field(description="The newest calibration.")
    created_at: datetime


class BankDetail(BankSummary):
    retired_count: int = Field(description="Items retired, or gone from a corrected file.")
    with_text: int = Field(description="Items in use that Cutline can show and mark.")
    with_difficulty: int
    calibrated: int = Field(description="Items in use for which the newest calibration holds.")
    topics: dict[str, int] = Field(description="Items in use under each topic.")
    draft_count: int = Field(description="Items and edits that await approval.")
    second_approver: bool = Field(description="Whether someone other than the writer must approve.")
    revision: int = Field(description="It rises with every change to the bank.")
    levels: dict[str, int] = Field({}, description="Items in use with each level, as written.")


def list_banks(
    conn: Connection, name: str | None, cursor: str | None, limit: int = PAGE_SIZE
) -> Page[BankSummary]:
    query = _SUMMARIES.where(banks.c.name == name) if name else _SUMMARIES
    page = newest_first(conn, query, banks.c.id, cursor, limit)
    return Page([BankSummary(**row._asdict()) for row in page.rows], page.next_cursor)


def detail(conn: Connection, bank_id: str) -> BankDetail:
    bank = one(conn, _SUMMARIES.where(banks.c.id == bank_id), "bank")
    labels = bank_items.c["state", "topic", "type", "has_difficulty", "level"]
    sizes = select(*labels, func.count().label("size")).where(listed_in(conn, bank_id))
    groups = conn.execute(sizes.group_by(*labels)).all()
    in_use = [group for group in groups if group.state == "active"]
    own = get(conn, bank_id)
    drafts = select(func.count()).where(bank_items.c.listing_id == own.listing_id, AWAITS_APPROVAL)
    topics, levels = Counter[str](), Counter[str]()
    for group in in_use:
        if group.topic:
            topics[group.topic] += group.size
        if group.level:
            levels[group.level] += group.size
    return BankDetail(
        **bank._asdict(),
        retired_count=sum(group.size for group in groups if group.state in ("retired", "gone")),
        draft_count=conn.execute(drafts).scalar_one(),
        second_approver=own.second_approver,
        revision=own.revision,
        with_text=sum(group.size for group in in_use if group.type),
        with_difficulty=sum(group.size for group in in_use if group.has_difficulty),
        calibrated=_calibrated(conn, bank_id, bank.calibration_id) if bank.calibration_id else 0,
        topics=dict(sorted(topics.items())),
        levels=dict(sorted(levels.items())),
    )


def _calibrated(conn: Connection, bank_id: str, calibration_id: str) -> int:
    holds = select(calibration_items.c.name).where(
        calibration_items.c.calibration_id == calibration_id,
        calibration_items.c.name == bank_items.c.name,
        calibration_items.c.marking_id == bank_items.c.marking_id,
    )
    query = select(func.count()).where(listed_in(conn, bank_id), _IN_USE, holds.exists())
    return conn.execute(query).scalar_one()
