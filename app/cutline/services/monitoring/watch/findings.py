"""What a look at a bank's answers found, and how much of it still stands."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import insert_new
from cutline.db.tables.banks import bank_items, bank_watches
from cutline.db.tables.exams import exams
from cutline.services.banks import banks
from cutline.services.values import Value
from cutline.wording import counted, listed

Period = Literal["day", "week", "month"]


class InPeriod(Value):
    start: date
    answers: int
    share_right: float = Field(description="Of the item's marks.")
    expected: float = Field(description="For people as able as these, by the calibration.")
    seconds: float | None = Field(description="The median.")


class ChangedItem(Value):
    item: str
    standing: Literal["current", "retired", "changed"] = Field(
        "current", description="Whether it has been retired, or its key or options changed, since."
    )
    marking_id: str = Field(description="The key and options that were watched.")
    easier: bool
    quicker: bool
    why: str
    since: date = Field(description="The figures count attempts from this day.")
    answers: int
    share_right: float
    expected: float
    time_ratio: float | None = Field(description="Its time now to its time before.")
    seconds_before: float | None
    periods: list[InPeriod] = Field(description="Those with at least five answers.")


class CohortFinding(Value):
    dimension: str | None
    mean: float = Field(description="In the pilot's standard deviations, from the pilot's mean.")
    spread: float = Field(description="As a multiple of the pilot's standard deviation.")
    warning: str | None


class OverCap(Value):
    exam_id: str
    version_id: str
    attempts: int
    cap: float
    shown: dict[str, float] = Field(description="The share of the attempts that met each item.")
    warning: str


class BankWatch(Value):
    calibration_id: str | None = None
    checked_at: datetime
    attempts: int = Field(0, description="Closed since the calibration was made.")
    attempts_read: int = Field(0, description="The latest of those, which the findings rest on.")
    too_little_data: str | None = Field(None, description="Why nothing could be tested.")
    items_tested: int = 0
    items_timed: int = 0
    notes: list[str] = Field([], description="What could not be tested, and what that needs.")
    period: Period = "day"
    items: list[ChangedItem] = []
    cohorts: list[CohortFinding] = []
    exposure: list[OverCap] = []


def store(conn: Connection, bank_id: str, found: BankWatch) -> None:
    row = {"attempts": found.attempts, "checked_at": found.checked_at}
    row |= {"findings": found.model_dump_json()}
    conn.execute(insert_new(conn, bank_watches).values(bank_id=banks.get(conn, bank_id).id, **row))
    conn.execute(bank_watches.update().filter_by(bank_id=bank_id).values(row))


def stored(conn: Connection, bank_id: str) -> BankWatch | None:
    """With what staff have done since: retired or changed an item, or published again."""
    text = conn.scalar(select(bank_watches.c.findings).filter_by(bank_id=bank_id))
    if text is None:
        return None
    found = BankWatch.model_validate_json(text)
    query = select(*bank_items.c["name", "state", "marking_id"]).where(
        banks.listed_in(conn, bank_id), bank_items.c.name.in_([each.item for each in found.items])
    )
    in_use = {row.name: row.marking_id for row in conn.execute(query) if row.state == "active"}
    live = set(
        conn.scalars(select(exams.c.version_id).filter_by(bank_id=bank_id, archived_at=None))
    )

    def standing(each: ChangedItem) -> str:
        if each.item not in in_use:
            return "retired"
        return "current" if in_use[each.item] == each.marking_id else "changed"

    now = {
        "items": [each.model_copy(update={"standing": standing(each)}) for each in found.items],
        "exposure": [each for each in found.exposure if each.version_id in live],
    }
    return found.model_copy(update=now)


def warnings(found: BankWatch | None, exam_id: str | None = None) -> list[str]:
    """For an overview: of the bank, or of one of its exams."""
    if found is None:
        return []
    names = [each.item for each in found.items if each.standing == "current"]
    changed = (
        f"{counted(len(names), 'question has', 'questions have')} become easier or quicker than "
        f"the calibration expects: {listed(names, 5)}."
    )
    return [
        *([changed] if names else []),
        *(each.warning for each in found.cohorts if each.warning),
        *(each.warning for each in found.exposure if exam_id in (None, each.exam_id)),
    ]
