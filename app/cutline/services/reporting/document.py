"""The technical report, as it is stored, printed and sent as JSON."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field

from cutline.engine.analysis.findings import Flag, GroupDifference
from cutline.services.exams.blueprint import Citation
from cutline.services.values import Value

Unit = Literal["count", "share", "marks", "coefficient", "questions", "minutes"]
Paper = Literal["same", "random_set", "early_finish", "adaptive"]


class Figure(Value):
    label: str
    unit: Unit
    value: float | None = Field(description="Null where it cannot be given: `says` tells why.")
    says: str = Field(description="What it means, or else what is needed to give it.")
    method: str | None = Field(None, description="How it was worked out.")
    instead: str | None = Field(None, description="Why it replaces the usual figure, if it does.")

    def withheld(self, why: str) -> Self:
        return self.model_copy(update={"value": None, "says": why, "method": None})


class Results(Value):
    attempts: int = Field(description="Those with a result.")
    levels: dict[str, int] | None = Field(
        description="Lowest first. Null for too few people, or versions whose levels differ."
    )
    pass_rate: Figure = Field(description="The share above the lowest level.")


class Turnout(Value):
    candidates: Figure
    first_attempts: Figure
    retakes: Figure
    without_result: Figure
    void: Figure


class Outcomes(Value):
    all_attempts: Results
    first_attempts: Results
    retakes: Results


class PassMarkInUse(Value):
    levels: tuple[str, ...]
    totals: list[float] | None = Field(description="The marks that each later level needs.")
    out_of: float | None
    source: str
    study: Citation | None = Field(description="The standard-setting study that it cites.")


class ScoreFigures(Value):
    mean: Figure
    standard_deviation: Figure
    reliability: Figure
    standard_error: Figure
    decision_consistency: Figure
    kappa: Figure


class Lengths(Value):
    mean: Figure
    fewest: Figure
    most: Figure
    minutes: Figure


class Topic(Value):
    topic: str | None
    questions: int = Field(description="Scored questions in the version.")
    mean_given: float | None = Field(description="Answered in an attempt, on average.")
    share_of_marks: float | None
    attempts_with: float | None = Field(description="The share of attempts that met the topic.")


class ItemFigures(Value):
    item: str
    topic: str | None
    use: Literal["scored", "trial", "dropped"]
    marks: float
    answers: int
    share_right: float | None = Field(description="The mean share of its marks.")
    discrimination: float | None
    dif: tuple[GroupDifference, ...] = ()
    flags: tuple[Flag, ...] = ()


class Coverage(Value):
    topics_say: str
    topics: list[Topic]
    items_say: list[str]
    items: list[ItemFigures]


class Group(Value):
    name: str | None = Field(description="Null for everyone who is in no group that is shown.")
    people: int
    levels: dict[str, int] | None
    pass_rate: float | None
    mean: float | None = Field(description="In the unit of the version's mean.")
    says: str


class Groups(Value):
    says: str
    groups: list[Group] = []


class CorrectedKey(Value):
    item: str
    at: datetime
    dropped: bool = Field(description="It no longer counts, where others were marked again.")


class Oversight(Value):
    key_corrections: list[CorrectedKey]
    corrections: dict[str, Figure]
    screening: str = Field(description="When the exam was screened, and what chance would flag.")
    flags: dict[str, Figure]


class VersionReport(Value):
    version: int
    version_id: str
    corrected_as: list[int] = Field(description="Versions that only corrected this one's marking.")
    published_at: datetime
    paper: Paper
    description: str
    notes: list[str] = Field(description="What a reader should know before trusting the figures.")
    turnout: Turnout
    pass_mark: PassMarkInUse | None = Field(description="Null for a pilot, as is `outcomes`.")
    outcomes: Outcomes | None
    scores: ScoreFigures
    lengths: Lengths
    groups: Groups
    oversight: Oversight
    content: Coverage


class ReportHeading(Value):
    id: str
    exam_id: str
    first_day: date
    last_day: date
    made_at: datetime


class TechnicalReport(ReportHeading):
    title: str
    time_zone: str = Field(description="The exam's, in which the days are counted.")
    notes: list[str]
    turnout: Turnout
    outcomes: Outcomes | None
    versions: list[VersionReport] = Field(description="Those that were sat, oldest first.")
