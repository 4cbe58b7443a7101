"""A study, and the questions that it froze at its start."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.statements import PAGE_SIZE, Page, locked, newest_first, one
from cutline.db.tables.banks import bank_items
from cutline.db.tables.exams import exam_versions
from cutline.db.tables.exams import exams as exam_table
from cutline.db.tables.standards import citations, panellists, standard_questions, standards
from cutline.errors import Conflict, InvalidInput, TooLarge
from cutline.items.item import same_marking, same_question
from cutline.marks import tick_of
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, item_versions
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams import exams, versions
from cutline.services.exams.kinds.adaptive import Adaptive
from cutline.services.values import Name, Value
from cutline.services.work import jobs
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run

MOST_QUESTIONS = 1000

# What has become of a question since it was rated. Only a `replaced` one loses its ratings.
Change = Literal["reworded", "rekeyed", "replaced"]


Candidate = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5000)]


class NewStudy(Value):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"title": "Food safety 2030", "bank_id": "BANK", "candidate": "Can work alone."}
            ]
        }
    )

    title: Name
    candidate: Candidate = Field(description="What a barely qualified candidate knows and can do.")
    bank_id: str | None = Field(None, description="Rate the bank's questions that are in use.")
    exam_id: str | None = Field(None, description="Rate the questions that this exam scores.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.bank_id is None) == (self.exam_id is None):
            raise ValueError("Give either bank_id or exam_id.")
        return self


class StartStudy(NewStudy, JobRequest):
    job_kind = "StartStudy"


class StudyChanges(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{"title": "Food safety 2031"}]})

    title: Name | None = Field(None, description="A published version keeps the one that it cites.")
    candidate: Candidate | None = Field(
        None, description="Until the study ends. Those who have finished round 2 must do so again."
    )


class Study(Value):
    id: str
    bank_id: str
    title: str
    candidate: str
    source: str = Field(description="Where its questions came from.")
    question_count: int
    round: int | None = Field(description="The one that is open: 1 or 2. Null once finished.")
    created_at: datetime
    finished_at: datetime | None


class CitingExam(Value):
    exam_id: str
    title: str
    version: int = Field(description="The newest that cites the study.")
    current: bool = Field(description="Whether new attempts get that version.")


@dataclass(frozen=True)
class Question:
    number: int
    name: str
    version_id: str
    worth: Fraction
    step: Fraction

    @property
    def in_marks(self) -> bool:
        """One with partial credit is rated in marks, and any other in percent."""
        return self.step != self.worth


def start(run: Run, request: StartStudy) -> Study:
    bank_id, source, chosen = run.db.read(_source, request)
    if not chosen:
        raise InvalidInput("The bank has no approved questions in use, so there is none to rate.")
    if len(chosen) > MOST_QUESTIONS:
        raise TooLarge(
            f"A panel can rate at most {MOST_QUESTIONS:,} questions, and these are "
            f"{len(chosen):,}. Study an exam that uses fewer."
        )
    return run.db.read(get, run.write_once(_store, request, bank_id, source, chosen, run.stamp))


def get(conn: Connection, study_id: str) -> Study:
    return Study(**one(conn, select(standards).filter_by(id=study_id), "study")._asdict())


def lock(conn: Connection, study_id: str) -> Study:
    """Every change to a study, its panel or its ratings holds this."""
    return Study(**one(conn, locked(select(standards).filter_by(id=study_id)), "study")._asdict())


def change(conn: Connection, study_id: str, changes: StudyChanges, stamp: Stamp) -> None:
    """The description that a finished study prints is the one that its panel last rated by."""
    study, this = lock(conn, study_id), standards.update().filter_by(id=study_id)
    # A browser sends back other line ends than a program stored.
    if changes.candidate and changes.candidate.splitlines() != study.candidate.splitlines():
        if study.round is None:
            raise Conflict(
                "The study is finished, and its pass mark rests on this description.",
                code="round_closed",
            )
        conn.execute(this.values(candidate=changes.candidate))
        conn.execute(panellists.update().filter_by(standard_id=study_id).values(confirmed=False))
        audit.record(conn, stamp, "standard.described", study_id, f"In round {study.round}")
    if changes.title and changes.title != study.title:
        conn.execute(this.values(title=changes.title))
        audit.record(conn, stamp, "standard.renamed", study_id, f"It was “{study.title}”")


def newest(
    conn: Connection, bank_id: str | None, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[Study]:
    query = select(standards).filter_by(**{"bank_id": bank_id} if bank_id else {})
    page = newest_first(conn, query, standards.c.id, cursor, limit)
    return Page([Study(**row._asdict()) for row in page.rows], page.next_cursor)


def questions(conn: Connection, study_id: str) -> list[Question]:
    query = select(standard_questions).filter_by(standard_id=study_id)
    return [
        Question(row.number, row.name, row.version_id, Fraction(row.worth), Fraction(row.step))
        for row in conn.execute(query.order_by(standard_questions.c.number))
    ]


def as_rated(conn: Connection, study_id: str) -> dict[str, ItemVersion]:
    """By name, in order. A long study makes this slow: call it in a job."""
    return {q.name: item_versions.load(conn, q.version_id) for q in questions(conn, study_id)}


def change_to(rated: ItemVersion, now: ItemVersion) -> Change | None:
    """A rating holds through new wording or a corrected key, but not through both, or new marks."""
    if same_marking(rated.item, now.item):
        return None if same_question(rated.item, now.item) else "reworded"
    same_marks = rated.item.possible_marks() == now.item.possible_marks() or (
        # A key of more or fewer options divides the same marks into other shares.
        rated.item.marks == now.item.marks and bool(rated.item.shares() and now.item.shares())
    )
    return "rekeyed" if same_marks and same_question(rated.item, now.item) else "replaced"


def versions_in_use(conn: Connection, bank_id: str) -> dict[str, str]:
    query = select(*bank_items.c["name", "version_id"]).where(banks.listed_in(conn, bank_id))
    return {row.name: row.version_id for row in conn.execute(query.filter_by(state="active"))}


def changes_since(conn: Connection, study: Study) -> dict[str, Change | Literal["retired"]]:
    """The questions that the bank no longer has as the panel sees them."""
    listed = versions_in_use(conn, study.bank_id)
    found: dict[str, Change | Literal["retired"]] = {}
    for each in questions(conn, study.id):
        if each.name not in listed:
            found[each.name] = "retired"
        elif listed[each.name] != each.version_id:
            then, now = (item_versions.load(conn, v) for v in (each.version_id, listed[each.name]))
            if change := change_to(then, now):
                found[each.name] = change
    return found


def cited_by(conn: Connection, study_id: str) -> list[CitingExam]:
    current = exam_table.c.version_id == exam_versions.c.id
    query = select(*exam_table.c["id", "title"], exam_versions.c.number, current.label("current"))
    query = query.join_from(citations, exam_versions).join(exam_table)
    rows = conn.execute(
        query.where(citations.c.standard_id == study_id).order_by(current, exam_versions.c.number)
    )
    latest = {
        row.id: CitingExam(exam_id=row.id, title=row.title, version=row.number, current=row.current)
        for row in rows
    }
    return list(latest.values())


def delete(conn: Connection, study_id: str, stamp: Stamp) -> None:
    study = lock(conn, study_id)
    if citing := cited_by(conn, study_id):
        raise Conflict(
            f"The exam “{citing[0].title}” cites this study, so it must stay on record.",
            code="standard_in_use",
        )
    conn.execute(standards.delete().filter_by(id=study_id))
    audit.record(conn, stamp, "standard.deleted", study_id, study.title)
    jobs.clear_leftovers_soon(conn, stamp.now)


def _source(conn: Connection, request: NewStudy) -> tuple[str, str, list[ItemVersion]]:
    if request.exam_id is None:
        bank = banks.get(conn, request.bank_id or "")
        in_use = banks.active_versions(conn, bank.id)
        return bank.id, f"The bank “{bank.name}”", list(in_use.values())
    exam = exams.get(conn, request.exam_id)
    blueprint = versions.load(conn, exam.version_id).blueprint
    form, names = blueprint.form, list(blueprint.items)
    if isinstance(form, Adaptive):
        names = [each.item for each in form.calibration.items if each.item not in form.dropped]
    chosen = [item_versions.load(conn, blueprint.items[name]) for name in names]
    return exam.bank_id, f"Version {exam.version} of the exam “{exam.title}”", chosen


def _store(
    conn: Connection,
    request: NewStudy,
    bank_id: str,
    source: str,
    chosen: list[ItemVersion],
    stamp: Stamp,
) -> str:
    study = Study(
        id=new_id(),
        bank_id=banks.get(conn, bank_id).id,
        title=request.title,
        candidate=request.candidate,
        source=source,
        question_count=len(chosen),
        round=1,
        created_at=stamp.now,
        finished_at=None,
    )
    conn.execute(standards.insert().values(study.model_dump()))
    rows = [
        {
            "standard_id": study.id,
            "number": number,
            "name": each.item.name,
            "version_id": each.id,
            "worth": str(each.item.marks),
            "step": str(tick_of(each.item.possible_marks())),
        }
        for number, each in enumerate(chosen, start=1)
    ]
    conn.execute(standard_questions.insert(), rows)
    audit.record(conn, stamp, "standard.started", study.id, source)
    return study.id
