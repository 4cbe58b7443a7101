"""An exam's results and answers as files, written while they are sent."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select

from cutline.db.database import Reads
from cutline.db.tables.exams import exam_versions
from cutline.errors import TooLarge
from cutline.formats.io.write_table import csv_chunks, xlsx_chunks
from cutline.marks import plain
from cutline.services.attempts.entry import arrivals
from cutline.services.attempts.entry.arrivals import Consent
from cutline.services.exams import exams, versions
from cutline.services.exams.exams import Exam
from cutline.services.exams.kinds.kind import TopicResult
from cutline.services.results import listing
from cutline.services.results.in_bulk.sheets import Sheet, as_marked
from cutline.services.results.listing import AttemptFilter, AttemptSummary
from cutline.services.results.summary import only_simulated

Content = Literal["results", "answers"]
Format = Literal["csv", "xlsx"]

ROWS_PER_READ = 500
# A workbook is sent only once it is whole, and a browser will not wait for more than these.
WORKBOOK_CELLS = 4_000_000
WORKBOOK_COLUMNS = 16_384

_HEADER = (
    *("attempt", "examinee", "name", "email", "group", "status", "level", "confidence", "score"),
    *("out_of", "answered", "simulated", "provisional", "name_verified", "close_call", "review"),
    *("reason", "revision", "exam_version", "started_at", "last_active_at", "closed_at"),
)
_ESTIMATES = ("estimate", "low", "high", "above_cut")
_OF_A_TOPIC = ("score", "out_of", "standing")


@dataclass(frozen=True)
class Export:
    exam: Exam
    content: Content
    format: Format
    items: tuple[str, ...]  # all that the exam has held
    levels: tuple[str, ...]  # of its adaptive versions
    dimensions: tuple[str, ...]
    topics: tuple[str, ...]  # of its versions that give results
    simulated: bool
    consents: bool  # whether its open link asks for one, or ever got one

    @property
    def filename(self) -> str:
        return f"{self.exam.title} {self.content}.{self.format}".replace("/", "-")


def prepare(
    conn: Connection, exam_id: str, content: Content, format: Format, wanted: AttemptFilter
) -> Export:
    """Whatever can be refused is refused here, before the first byte is sent."""
    exam = exams.get(conn, exam_id)
    query = select(exam_versions.c.id).where(exam_versions.c.exam_id == exam_id)
    ids = conn.scalars(query.order_by(exam_versions.c.id == exam.version_id, exam_versions.c.id))
    blueprints = [versions.load(conn, each).blueprint for each in ids.all()]
    modelled = [each for each in blueprints if each.form.procedure]
    topics = {t for each in blueprints if each.levels for t in each.form.topics.values() if t}
    export = Export(
        exam,
        content,
        format,
        items=tuple(dict.fromkeys(name for each in blueprints for name in each.items)),
        levels=tuple(dict.fromkeys(k for each in modelled for k in each.levels)),
        dimensions=tuple(dict.fromkeys(k for each in modelled for k in each.form.facts.dimensions)),
        topics=tuple(sorted(topics, key=lambda topic: (topic.casefold(), topic))),
        simulated=only_simulated(conn, exam_id),
        consents=bool(exam.delivery.consent) or arrivals.any_consent(conn, exam_id),
    )
    columns = len(export.items) + 2 if content == "answers" else len(_header(export))
    narrowed = wanted if content == "results" else AttemptFilter(started=True)
    ids_listed = listing.ids_of(conn, narrowed.model_copy(update={"exam_id": exam_id}))
    rows = conn.execute(select(func.count()).select_from(ids_listed.subquery())).scalar_one()
    if format == "xlsx" and (rows * columns > WORKBOOK_CELLS or columns > WORKBOOK_COLUMNS):
        raise TooLarge(
            f"{rows:,} rows of {columns:,} columns are too many for a workbook. Use CSV."
        )
    return export


def chunks(
    db: Reads, export: Export, wanted: AttemptFilter, *, for_excel: bool = False
) -> Iterator[bytes]:
    """`wanted` narrows the results; the answers are always all there."""
    rows = _answers(db, export) if export.content == "answers" else _results(db, export, wanted)
    return xlsx_chunks(rows) if export.format == "xlsx" else csv_chunks(rows, for_excel=for_excel)


def _header(export: Export) -> list[object]:
    return [
        *_HEADER,
        *(f"p_{level}" for level in export.levels),
        *(f"{name}_{part}" for name in export.dimensions for part in _ESTIMATES),
        *(f"topic_{topic}_{part}" for topic in export.topics for part in _OF_A_TOPIC),
        *(("consent", "consent_at") if export.consents else ()),
    ]


def _results(db: Reads, export: Export, wanted: AttemptFilter) -> Iterator[list[object]]:
    yield _header(export)
    wanted = wanted.model_copy(update={"exam_id": export.exam.id})
    zone, cursor = ZoneInfo(export.exam.delivery.time_zone), None
    while True:
        page = db.read(listing.newest_rows, wanted, cursor, ROWS_PER_READ)
        visitors = [row.examinee_id for row in page.rows if export.consents and not row.verified]
        agreed = db.read(arrivals.consents, visitors) if visitors else {}
        for row in page.rows:
            yield _result_row(listing.summary_of(row), agreed.get(row.examinee_id), export, zone)
        if not (cursor := page.next_cursor):
            return


def _result_row(
    attempt: AttemptSummary, consent: Consent | None, export: Export, zone: ZoneInfo
) -> list[object]:
    def local(moment: datetime | None) -> str | None:
        return moment.astimezone(zone).isoformat(timespec="seconds") if moment else None

    result = vars(attempt.result) if attempt.result else {}
    probabilities, dimensions = result.get("probabilities") or {}, result.get("dimensions") or {}
    topics = attempt.result.topics if attempt.result else {}
    flags = attempt.simulated, result.get("provisional"), attempt.name_verified
    agreed = (consent.wording, local(consent.given_at)) if consent else (None, None)
    return [
        *(attempt.id, attempt.examinee, attempt.name, attempt.email, attempt.group, attempt.status),
        *(result.get(name) for name in ("level", "confidence")),
        *(plain(result[name]) if result else None for name in ("score", "out_of")),
        attempt.answered,
        *("yes" if flag else "no" for flag in (*flags, result.get("close_call"))),
        *(attempt.review, attempt.close_reason, result.get("revision"), attempt.exam_version),
        *map(local, (attempt.started_at, attempt.active_at, attempt.closed_at)),
        *map(probabilities.get, export.levels),
        *(dimensions.get(name, {}).get(part) for name in export.dimensions for part in _ESTIMATES),
        *(cell for topic in export.topics for cell in _topic_cells(topics.get(topic))),
        *(agreed if export.consents else ()),
    ]


def _topic_cells(own: TopicResult | None) -> tuple[object, ...]:
    return (plain(own.score), plain(own.out_of), own.standing) if own else (None, None, None)


def _answers(db: Reads, export: Export) -> Iterator[list[object]]:
    """NA is written out, as a blank could be a wrong answer too."""
    yield ["examinee", "group", *export.items]
    columns = {name: column for column, name in enumerate(export.items, start=2)}
    # Each label's holders and their attempts. Namesakes are two people, not one with a retake.
    holders: dict[str, Counter[str]] = defaultdict(Counter)
    for sheet in as_marked(db, export.exam.id, simulated=export.simulated):
        label, person = _label(sheet, export.simulated), sheet.attempt.examinee_id
        sat = holders[label]
        sat[person] += 1
        if place := list(sat).index(person):
            label += f" (person {place + 1})"
        if sat[person] > 1:
            label += f" (attempt {sat[person]})"
        row: list[object] = [label, sheet.attempt.group_name, *["NA"] * len(columns)]
        for name, mark in sheet.marks.items():
            row[columns[name]] = plain(mark)
        yield row


def _label(sheet: Sheet, simulated: bool) -> str:
    person = sheet.attempt
    if simulated:
        return f"{person.identifier} (simulated)"
    if not person.verified:
        return f"{person.name or person.identifier} (name not verified)"
    return str(person.identifier)
