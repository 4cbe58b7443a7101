"""Kept reports. One never changes, so that what was sent to an accreditor can be shown again."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, exists, func, or_, select

from cutline.db.database import off_loop
from cutline.db.statements import PAGE_SIZE, Page, newest_first, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.reports import reports
from cutline.db.tables.reviews import attempt_actions
from cutline.db.tables.screening import flags
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.exams import exams
from cutline.services.reporting.document import ReportHeading, TechnicalReport
from cutline.services.reporting.sittings import Period

_HEADING = tuple(ReportHeading.model_fields)


def keep(conn: Connection, report: TechnicalReport, stamp: Stamp) -> str:
    heading = report.model_dump(include=set(_HEADING), mode="json") | {"made_at": report.made_at}
    conn.execute(reports.insert().values(**heading, document=report.model_dump_json()))
    audit.record(conn, stamp, "exam.report_made", report.exam_id, _days(report))
    return report.id


def get(conn: Connection, exam_id: str, report_id: str) -> TechnicalReport:
    query = select(reports.c.document).filter_by(id=report_id, exam_id=exam_id)
    return off_loop(TechnicalReport.model_validate_json, one(conn, query, "report").document)


def newest(
    conn: Connection, exam_id: str, cursor: str | None = None, limit: int = PAGE_SIZE
) -> Page[ReportHeading]:
    exams.get(conn, exam_id)
    query = select(*reports.c[_HEADING]).filter_by(exam_id=exam_id)
    page = newest_first(conn, query, reports.c.id, cursor, limit)
    return Page([ReportHeading(**row._asdict()) for row in page.rows], page.next_cursor)


def delete(conn: Connection, exam_id: str, report_id: str, stamp: Stamp) -> None:
    gone = reports.delete().filter_by(id=report_id, exam_id=exam_id).returning(*reports.c[_HEADING])
    heading = ReportHeading(**one(conn, gone, "report")._asdict())
    audit.record(conn, stamp, "exam.report_removed", exam_id, _days(heading))


def changed_since(conn: Connection, report: TechnicalReport) -> int:
    """How many of the period's attempts have started, ended, been flagged or been acted on."""
    period = Period.of(report.exam_id, report.first_day, report.last_day, report.time_zone)
    then, acted, flag = report.made_at, attempt_actions.c, flags.c
    flagged = or_(flag.raised_at > then, flag.cleared_at > then)
    changed = or_(
        attempts.c.started_at > then,
        attempts.c.closed_at > then,
        exists().where(acted.attempt_id == attempts.c.id, acted.at > then),
        exists().where(flag.attempt_id == attempts.c.id, flagged),
    )
    query = select(func.count()).select_from(attempts).where(period.holds, changed)
    return conn.execute(query).scalar_one()


def past_year(stamp: Stamp, zone: str) -> dict[str, date]:
    today = stamp.now.astimezone(ZoneInfo(zone)).date()
    return {"first_day": today - timedelta(days=364), "last_day": today}


def _days(heading: ReportHeading) -> str:
    return f"{heading.first_day} to {heading.last_day}"
