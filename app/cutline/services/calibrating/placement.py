"""Publish a placement exam from the questions' levels, and refine it, each in one step."""

from dataclasses import replace

from pydantic import ConfigDict, Field
from sqlalchemy import Connection

from cutline.engine import Calibration
from cutline.engine.placement.names import Proposal, propose
from cutline.errors import InvalidInput
from cutline.services.access.audit import Stamp
from cutline.services.banks import calibrations, overview
from cutline.services.banks.calibrations import NewCalibration, StoredCalibration
from cutline.services.calibrating import pilots
from cutline.services.calibrating.calibrating import Versions, items_of, versions_in_use
from cutline.services.exam_admin import publishing
from cutline.services.exam_admin.publishing import PublishExam
from cutline.services.exams import exams
from cutline.services.exams.content import Choices
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.drafting import Draft, little_known
from cutline.services.exams.exams import Exam
from cutline.services.results.in_bulk.responses import stored_responses
from cutline.services.values import Name, Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted
from cutline.workflows.calibrating.calibrate import (
    Calibrated,
    CalibrationOptions,
    calibrate,
    judge,
)

TRIAL_RATE = 0.1  # for questions with no level, which selection would pass over for ever


class NewPlacement(Value):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"title": "English placement", "bank_id": "BANK"}]}
    )

    bank_id: str
    title: Name
    levels: tuple[Name, ...] = Field(
        (),
        max_length=50,
        description="Lowest first. Needed where the names do not tell their order. A level may "
        "have no questions, and a label that is left out counts as none.",
    )
    delivery: Delivery = Delivery()


class PublishPlacement(NewPlacement, JobRequest):
    job_kind = "PublishPlacement"


class RefinePlacement(JobRequest):
    job_kind = "RefinePlacement"

    exam_id: str


def proposal_for(bank: overview.BankDetail) -> Proposal:
    return propose(label for label, count in bank.levels.items() for _ in range(count))


def publish_placement(run: Run, request: PublishPlacement) -> Exam:
    versions = versions_in_use(run, request.bank_id)
    fit = judge(items_of(versions), CalibrationOptions(levels=list(request.levels) or None), True)
    asked = PublishExam(title=request.title, delivery=request.delivery, calibration_id="")
    return _publish(run, asked, request.bank_id, versions, fit)


def refine_placement(run: Run, request: RefinePlacement) -> Exam:
    """The next version, from the labels as they are now and every attempt at the bank's exams."""
    exam = run.db.read(exams.get, request.exam_id)
    if not (exam.placement and exam.calibration_id):
        raise InvalidInput(
            "Only an exam that was made from its questions' levels is refined in one step. "
            "Calibrate the bank, and publish a new version.",
            code="not_placement",
        )
    versions = versions_in_use(run, exam.bank_id)
    anchor = run.db.read(calibrations.load, exam.calibration_id).holding_for(versions)
    asked = run.db.read(publishing.next_request, exam.id, Choices())
    return _publish(run, asked, exam.bank_id, versions, _refined(run, exam, versions, anchor))


def _refined(run: Run, exam: Exam, versions: Versions, anchor: Calibration) -> Calibrated:
    items = items_of(versions)
    if any(each.attempts for each in run.db.read(pilots.of_bank, exam.bank_id)):
        return calibrate(stored_responses(run, exam.bank_id), CalibrationOptions(), items, anchor)
    if any(item.answers for item in anchor.items):
        raise InvalidInput(
            "Nobody has finished this exam yet, and it was refined from a file. Calibrate from "
            "that file again to take up changes to the bank.",
            code="no_answers",
        )
    return judge(items, CalibrationOptions(levels=list(anchor.levels or ())), True)


def _publish(
    run: Run, asked: PublishExam, bank_id: str, versions: Versions, fit: Calibrated
) -> Exam:
    """The calibration and the version appear together, so a refusal leaves neither."""
    report, source = fit.report, "the questions' levels"
    source += f" and {counted(report.examinees, 'attempt')}" if report.examinees else ""
    new = calibrations.new(run, fit.calibration, versions, source, report, report.warnings)
    rate = (asked.trial_rate or TRIAL_RATE) if little_known(fit.calibration) else 0.0
    asked = asked.model_copy(update={"calibration_id": new["id"], "trial_rate": rate})
    markings = {name: version.marking_id for name, version in versions.items()}
    _, _, draft = publishing.drafted(
        run, asked, StoredCalibration(bank_id, fit.calibration, markings)
    )
    draft = replace(draft, warnings=[*report.warnings, *draft.warnings])
    return run.db.read(exams.get, run.write_once(_store, asked, bank_id, new, draft, run.stamp))


def _store(
    conn: Connection,
    asked: PublishExam,
    bank_id: str,
    new: NewCalibration,
    draft: Draft,
    stamp: Stamp,
) -> str:
    calibrations.add(conn, bank_id, new, stamp)
    return publishing.store(conn, asked, bank_id, draft, stamp)
