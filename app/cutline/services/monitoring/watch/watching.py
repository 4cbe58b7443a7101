"""Compare a bank's latest attempts with its calibration: when asked, and by itself."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, exists, select

from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import calibrations as calibration_table
from cutline.db.tables.exams import exams as exam_table
from cutline.db.tables.work import jobs as job_table
from cutline.engine.analysis.watch.comparing import FEWEST_PEOPLE, Watched, watch
from cutline.engine.analysis.watch.drift import FEWEST_ANSWERS
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, calibrations, items
from cutline.services.exams import exams, versions
from cutline.services.exams.calibrated_marks import in_marks_of
from cutline.services.exams.exams import Exam
from cutline.services.exams.time_zones import usual_zone
from cutline.services.monitoring.watch import describing, findings, reading
from cutline.services.monitoring.watch.findings import BankWatch
from cutline.services.monitoring.watch.reading import Timed
from cutline.services.results.in_bulk.responses import matrix
from cutline.services.work import jobs
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted

MOST_ATTEMPTS, MOST_CELLS, FEWEST_READ = 2400, 4_000_000, 300
EARLIER_ATTEMPTS = 300  # whose times are the measure
GROWTH = 1.2  # in attempts, after which the bank is looked at again without waiting a day
DAY = timedelta(days=1)
_ONLY_JUDGED = (
    "Only exposure was checked, as the calibration rests on judged difficulties. Calibrate from "
    "about 100 attempts to have the questions watched too."
)


class WatchBank(JobRequest):
    job_kind = "WatchBank"

    bank_id: str


def watch_bank(run: Run, request: WatchBank) -> BankWatch:
    found, calibration = run.db.read(_start, request.bank_id, run.clock())
    if calibration and not found.too_little_data:
        found = _compared(run, request.bank_id, calibration, found)
    run.db.write(findings.store, request.bank_id, found)
    return run.db.read(findings.stored, request.bank_id) or found


def up_to_date(conn: Connection, bank_id: str, now: datetime) -> BankWatch | None:
    """The findings, unless a job must first look at new attempts or another calibration."""
    start, _ = _start(conn, bank_id, now)
    if start.too_little_data:
        return start
    last = findings.stored(conn, bank_id)
    same = last and (last.calibration_id, last.attempts) == (start.calibration_id, start.attempts)
    return last if same else None


def warnings(conn: Connection, bank_id: str, exam_id: str | None = None) -> list[str]:
    """What the last look found, while its calibration is still the one that counts."""
    last = findings.stored(conn, bank_id)
    calibration = reading.watched_calibration(conn, bank_id) if last else None
    stands = last and calibration and last.calibration_id == calibration.id
    return findings.warnings(last, exam_id) if stands else []


def retire(conn: Connection, bank_id: str, names: Sequence[str], stamp: Stamp) -> list[str]:
    """Those of these that are flagged and still in use."""
    banks.lock(conn, bank_id)
    last, wanted = findings.stored(conn, bank_id), set(names)
    flagged = [each.item for each in (last.items if last else ()) if each.standing == "current"]
    for name in (retired := [name for name in flagged if name in wanted]):
        items.set_state(conn, bank_id, name, "retired", stamp)
    return retired


def still_giving(conn: Connection, bank_id: str, found: BankWatch) -> list[Exam]:
    """The exams whose published version holds a flagged item that has been retired."""
    retired = {each.item for each in found.items if each.standing == "retired"}
    live = live_exams(conn, bank_id) if retired else []
    return [
        e for e in live if not retired.isdisjoint(versions.load(conn, e.version_id).blueprint.items)
    ]


def live_exams(conn: Connection, bank_id: str) -> list[Exam]:
    query = select(exam_table.c.id).filter_by(bank_id=bank_id, archived_at=None)
    return [exams.get(conn, each) for each in conn.scalars(query.order_by(exam_table.c.id)).all()]


def due(conn: Connection, now: datetime) -> list[str]:
    """The calibrated banks that have had attempts lately, and need another look."""
    lately = select(attempts.c.exam_id).where(attempts.c.closed_at > now - 7 * DAY)
    query = select(exam_table.c.bank_id).distinct().where(exam_table.c.id.in_(lately))
    query = query.where(exam_table.c.bank_id.in_(select(calibration_table.c.bank_id)))
    return [bank_id for bank_id in conn.scalars(query).all() if _is_due(conn, bank_id, now)]


def watch_soon(conn: Connection, bank_id: str, now: datetime) -> None:
    jobs.hold_queue(conn)  # every worker looks for the same banks
    if _is_due(conn, bank_id, now):
        jobs.submit(conn, WatchBank(bank_id=bank_id), Stamp("Cutline", now))


def _is_due(conn: Connection, bank_id: str, now: datetime) -> bool:
    # One that failed is kept for a day, and so is not tried again at every look.
    asked = exists().where(
        job_table.c.kind == WatchBank.job_kind,
        job_table.c.status != "done",
        job_table.c.request.contains(bank_id),
    )
    start, _ = _start(conn, bank_id, now)
    if start.too_little_data or conn.scalar(select(asked)):
        return False
    last = findings.stored(conn, bank_id)
    if last is None or last.calibration_id != start.calibration_id:
        return True
    waited = now - last.checked_at >= DAY and start.attempts != last.attempts
    return waited or start.attempts >= GROWTH * last.attempts


def _start(conn: Connection, bank_id: str, now: datetime) -> tuple[BankWatch, Row | None]:
    calibration = reading.watched_calibration(conn, banks.get(conn, bank_id).id)
    if calibration is None:
        lack = "The bank has no calibration to compare with. About 100 attempts make a good one."
        return BankWatch(checked_at=now, too_little_data=lack), None
    count = reading.count_since(conn, bank_id, calibration.created_at)
    few = (
        f"{counted(count, 'attempt has', 'attempts have')} closed since the calibration. At least "
        f"{FEWEST_PEOPLE} are needed, and about 300 to find most of a leak."
    )
    found = BankWatch(
        calibration_id=calibration.id,
        checked_at=now,
        attempts=count,
        too_little_data=few if count < FEWEST_PEOPLE else None,
    )
    return found, calibration


def _compared(run: Run, bank_id: str, made: Row, start: BankWatch) -> BankWatch:
    # Retired items too: published exams still give them.
    held = {name: each.version for name, each in run.db.read(banks.listing, bank_id).items()}
    holding = run.db.read(calibrations.load, made.id).holding_for(held)
    fitted = (
        in_marks_of(held[each.item].item, each) for each in holding.items if not each.withheld
    )
    calibration = holding.model_copy(update={"items": tuple(filter(None, fitted))})
    keys = {each.item: held[each.item].id for each in calibration.items}
    most = max(FEWEST_READ, min(MOST_ATTEMPTS, MOST_CELLS // max(len(keys), 1)))
    rows = run.db.read(reading.latest_since, bank_id, made.created_at, most)
    cohort = reading.read(run.db, rows, keys)
    if len(cohort) < FEWEST_PEOPLE:
        lack = (
            f"{counted(len(cohort), 'attempt has', 'attempts have')} answers to questions that "
            f"are unchanged since the calibration. At least {FEWEST_PEOPLE} are needed."
        )
        return start.model_copy(update={"too_little_data": lack})
    run.report(0.6)
    over = (describing.exposure(exam, cohort) for exam in run.db.read(live_exams, bank_id))
    start = start.model_copy(
        update={"attempts_read": len(cohort), "exposure": list(filter(None, over))}
    )
    if made.method == "judged":
        return start.model_copy(update={"notes": [_ONLY_JUDGED]})
    earlier = _earlier(run, bank_id, made.created_at, start.attempts, keys)
    answered = {name for each in cohort for name in each.sheet.marks}
    names = [name for name in keys if name in answered]
    responses = matrix([each.sheet for each in cohort], [held[name].item for name in names])
    seconds, before = (reading.seconds_of(each, names) for each in (cohort, earlier))
    compared = {each.sheet.attempt.id for each in earlier}
    overlap = sum(each.sheet.attempt.id in compared for each in cohort)
    watched = watch(calibration, responses, (before, seconds[overlap:]))
    zone = ZoneInfo(run.db.read(usual_zone))
    days = [each.sheet.attempt.started_at.astimezone(zone).date() for each in cohort]
    evidence = describing.Evidence(watched, days, seconds, before)
    changed = [
        evidence.item(column, names[column], held[names[column]].marking_id)
        for column in watched.easier_since | watched.quicker_since
    ]
    return BankWatch(
        **start.model_dump(include={"calibration_id", "checked_at", "attempts", "attempts_read"}),
        items_tested=int(watched.tested.sum()),
        items_timed=int(watched.timed.sum()),
        notes=_notes(watched, len(keys)),
        period=evidence.period,
        items=sorted(changed, key=lambda each: each.expected - each.share_right),
        cohorts=[describing.cohort(each) for each in watched.cohorts],
        exposure=start.exposure,
    )


def _earlier(
    run: Run, bank_id: str, calibrated_at: datetime, since: int, keys: Mapping[str, str]
) -> list[Timed]:
    """A calibration holds no times. The pilot's stand in, or else those of the first attempts."""
    rows = run.db.read(reading.latest_before, bank_id, calibrated_at, EARLIER_ATTEMPTS)
    if len(rows) < FEWEST_PEOPLE:
        first = min(EARLIER_ATTEMPTS, since // 2)
        rows = run.db.read(reading.first_since, bank_id, calibrated_at, first)
    return reading.read(run.db, rows, keys)


def _notes(watched: Watched, calibrated: int) -> list[str]:
    untested, untimed = (calibrated - int(each.sum()) for each in (watched.tested, watched.timed))
    notes = {
        f"{counted(untested, 'question has', 'questions have')} too few answers to be tested. "
        f"Each needs at least {FEWEST_ANSWERS}.": untested,
        f"{counted(untimed, 'question has', 'questions have')} too few times to be tested for "
        f"speed. Each needs {FEWEST_ANSWERS} timed answers in the pilot, or among the first "
        "attempts, and as many since.": untimed,
    }
    return [note for note, count in notes.items() if count]
