"""Screen an exam's attempts: when staff ask, and by itself when a large sitting closes."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, exists, func, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, insert_new
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import exams as exam_table
from cutline.db.tables.screening import flags, screened_spans, screenings
from cutline.db.tables.work import jobs as job_table
from cutline.engine.analysis.screening.flags import Found, chance_in_words, screen
from cutline.engine.arrays import part_of
from cutline.errors import InvalidInput, NotFound
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.exams import exams
from cutline.services.exams.delivery import Delivery, Time
from cutline.services.monitoring.screening import reading
from cutline.services.results.listing import OF_THE_ERASED
from cutline.services.rosters import invitations
from cutline.services.values import Value
from cutline.services.work import jobs
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted

MOST_ATTEMPTS = 20_000  # every pair is compared
# More than a class: a teacher who never asked for screening gets no flags to deal with.
BY_ITSELF_FROM = 50
BY_ITSELF_WITHIN = timedelta(days=7)  # of closing, so that an upgrade reopens no old sitting


class Period(Value):
    since: Time | None = Field(None, description="Only attempts that started at or after this.")
    until: Time | None = Field(None, description="Only attempts that started before this.")

    @model_validator(mode="after")
    def _ends_after_it_begins(self) -> Self:
        if self.since and self.until and self.until <= self.since:
            raise ValueError("The period must end after it begins.")
        return self


class ScreenExam(Period, JobRequest):
    job_kind = "ScreenExam"

    exam_id: str
    by_itself: bool = False


class Screening(Value):
    at: datetime
    attempts: int = Field(description="Closed attempts by real people, less the void ones.")
    compared: int = Field(description="Those whose answers were compared.")
    timed: int = Field(description="Those whose speed was judged.")
    found: int = Field(description="Its flags, with those that were raised or cleared before.")
    by_chance: float = Field(description="The flags to expect if everyone were honest.")
    by_chance_at_most: float = Field(description="The same, where honest people differ widely.")
    notes: list[str] = Field(description="What could not be screened, and what that needs.")

    @property
    def chance(self) -> str:
        return chance_in_words(self.by_chance, self.by_chance_at_most)


def screen_exam(run: Run, request: ScreenExam) -> Screening:
    began, exam = run.stamp, run.db.read(exams.get, request.exam_id)
    period = request.since, request.until
    closed = run.db.read(reading.closed_attempts, exam.id, *period, MOST_ATTEMPTS + 1)
    notes = []
    if len(closed) > MOST_ATTEMPTS:
        closed = closed[1:]
        notes.append(
            f"Only the latest {MOST_ATTEMPTS:,} attempts were screened. Choose a period to screen "
            "earlier ones."
        )
    sitting = reading.sitting_of(run.db, closed, part_of(run.report, 0, 0.6))
    found = screen(sitting, part_of(run.report, 0.6, 1))
    if not (found.compared or found.timed or request.by_itself):
        message = f"There is too little to screen. {' '.join(found.notes)}"
        raise InvalidInput(message, code="too_little_data")
    screening = Screening(
        at=began.now,
        attempts=len(closed),
        compared=found.compared,
        timed=found.timed,
        found=len(found.flags),
        by_chance=round(found.by_chance, 3),
        by_chance_at_most=round(found.by_chance_at_most, 3),
        notes=notes + found.notes,
    )
    run.write_in_batches(lambda conn, few: _raise(conn, exam.id, closed, few, began), found.flags)
    run.write_once(_record, exam.id, screening, closed, began)
    return screening


def latest(conn: Connection, exam_id: str) -> Screening | None:
    row = conn.execute(select(screenings).filter_by(exam_id=exam_id)).first()
    return (
        Screening(**{name: row._mapping[name] for name in Screening.model_fields}) if row else None
    )


def get(conn: Connection, exam_id: str) -> Screening:
    exams.get(conn, exam_id)
    if (found := latest(conn, exam_id)) is None:
        raise NotFound("This exam has not been screened.", code="not_screened")
    return found


def spans(conn: Connection, exam_id: str, kind: str) -> list[tuple[float, float, float]]:
    """Each look for this kind of flag, newest first: its first and last start, and its time."""
    query = select(*screened_spans.c["first_start", "last_start", "at"])
    query = query.filter_by(exam_id=exam_id, kind=kind).order_by(screened_spans.c.at.desc())
    return [(a.timestamp(), b.timestamp(), at.timestamp()) for a, b, at in conn.execute(query)]


def due(conn: Connection, now: datetime) -> list[str]:
    """The large exams that have lately closed, with attempts that are not yet screened."""
    query = select(*exam_table.c["id", "delivery"]).where(
        exam_table.c.archived_at.is_(None), ~exam_table.c.delivery.contains('"closes_at":null')
    )
    return [
        row.id
        for row in conn.execute(query).all()
        if (closed := Delivery.model_validate_json(row.delivery).closes_at)
        if now - BY_ITSELF_WITHIN < closed <= now and _is_due(conn, row.id)
    ]


def screen_soon(conn: Connection, exam_id: str, now: datetime) -> None:
    jobs.hold_queue(conn)  # every worker looks for the same exams
    if _is_due(conn, exam_id):
        jobs.submit(conn, ScreenExam(exam_id=exam_id, by_itself=True), Stamp("Cutline", now))


def _is_due(conn: Connection, exam_id: str) -> bool:
    its_own = attempts.c.exam_id == exam_id
    running = exists().where(its_own, attempts.c.status == "open", ~attempts.c.simulated)
    # One that failed is kept for a day, and so is not tried again at every look.
    asked = exists().where(
        job_table.c.kind == ScreenExam.job_kind,
        job_table.c.status != "done",
        job_table.c.request.contains(exam_id),
    )
    if conn.scalar(select(running | asked)):
        return False
    sat = select(func.count(), func.max(attempts.c.closed_at)).where(its_own, reading.SCREENED)
    count, last_closed = conn.execute(sat).one()
    last = latest(conn, exam_id)
    return bool(count >= BY_ITSELF_FROM and (last is None or last.at < last_closed))


def _raise(
    conn: Connection, exam_id: str, closed: Sequence[Row], found: list[Found], stamp: Stamp
) -> None:
    """An open flag takes the newer evidence. A cleared one stays as it was cleared."""
    invitations.lock(conn)  # an erasure holds it too
    ids = {closed[n].id for each in found for n in (each.sheet, each.other) if n is not None}
    named = set(conn.scalars(select(attempts.c.id).where(attempts.c.id.in_(ids), ~OF_THE_ERASED)))
    for each in found:
        if closed[each.sheet].id not in named:
            continue
        other = None if each.other is None else closed[each.other].id
        this = {"attempt_id": closed[each.sheet].id, "kind": each.kind}
        evidence = {"why": each.why, "other_attempt_id": other if other in named else None}
        new = {"id": new_id(), "exam_id": exam_id, "raised_at": stamp.now}
        conn.execute(insert_new(conn, flags).values(new | this | evidence))
        conn.execute(flags.update().filter_by(**this, cleared_at=None).values(evidence))


def _record(
    conn: Connection, exam_id: str, screening: Screening, closed: Sequence[Row], stamp: Stamp
) -> None:
    for kind, looked_at in (("similar_answers", screening.compared), ("fast", screening.timed)):
        if looked_at:
            span = {"first_start": closed[0].started_at, "last_start": closed[-1].started_at}
            own = {"id": new_id(), "exam_id": exam_id, "kind": kind, "at": screening.at}
            conn.execute(screened_spans.insert().values(own | span))
    values = screening.model_dump()
    conn.execute(insert_new(conn, screenings).values(exam_id=exam_id, **values))
    conn.execute(screenings.update().filter_by(exam_id=exam_id).values(values))
    audit.record(conn, stamp, "exam.screened", exam_id, counted(screening.attempts, "attempt"))
