"""Calibrate a bank: from a file, from the attempts at its exams, or from judged difficulties."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from sqlalchemy import Connection

from cutline.engine import Calibration, Responses
from cutline.engine.calibration.cut_scores import FullMarks
from cutline.errors import InvalidInput, NotFound
from cutline.formats.parameters import holds_parameters
from cutline.formats.responses.level_lists import read_levels
from cutline.items.item import Item
from cutline.services.banks import banks, calibrations, reports
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.reports import CalibrationDetail
from cutline.services.calibrating import pilots
from cutline.services.calibrating.answer_files import AnswerFile, read_answers
from cutline.services.calibrating.parameter_files import read_parameters
from cutline.services.calibrating.pilots import Pilot
from cutline.services.results.in_bulk.responses import stored_responses
from cutline.services.work import uploads
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import listed
from cutline.workflows.calibrating.calibrate import CalibrationOptions, calibrate, judge
from cutline.workflows.calibrating.report import Report

Versions = Mapping[str, ItemVersion]


class CalibrateFromDifficulty(JobRequest):
    job_kind = "CalibrateFromDifficulty"

    bank_id: str
    options: CalibrationOptions = CalibrationOptions()


class _FromAnswers(CalibrateFromDifficulty):
    anchor_id: str | None = None  # the calibration whose scale and cuts to keep
    levels_upload_id: str | None = None  # a list of examinees' levels


class CalibrateFromFile(_FromAnswers, AnswerFile):
    """The file may hold parameters in place of answers."""

    job_kind = "CalibrateFromFile"


class FileAsRead(CalibrateFromFile):
    """What a calibration keeps of its file, for when the same upload is read again."""

    order: tuple[str, ...] = ()  # the items that its columns were matched to by position
    already_marked: bool = False
    found: str | None = None


class CalibrateFromAttempts(_FromAnswers):
    job_kind = "CalibrateFromAttempts"

    exam_id: str | None = None  # by default, all of the bank's
    afresh: bool = False  # do not take an adaptive exam's calibration as the anchor


def calibrate_from_file(run: Run, request: CalibrateFromFile) -> CalibrationDetail:
    data, filename = run.db.read(uploads.content, request.upload_id)
    versions = versions_in_use(run, request.bank_id)
    if holds_parameters(data, filename):
        if request.anchor_id or request.levels_upload_id:
            raise InvalidInput(
                f"{filename} holds parameters, not answers, so an earlier calibration or a list "
                "of levels has no bearing on it. Leave those out."
            )
        imported, warnings = read_parameters(data, filename, versions, request.options)
        return _store(run, request, imported, versions, filename, None, warnings)

    earlier = {
        calibration_id: FileAsRead.model_validate_json(stored)
        for calibration_id, stored in run.db.read(
            calibrations.requests_about, request.bank_id, request.upload_id
        )
    }
    # The file's columns have not moved, whatever has been done to the bank since.
    order = next((each.order for each in earlier.values() if each.order), ())
    file, columns = read_answers(
        run, request.bank_id, request, order if request.by_position else ()
    )
    warnings = file.warnings
    if earlier and file.already_marked:
        warnings = [*_not_marked_again(run, min(earlier), versions, filename), *warnings]
    as_read = FileAsRead(
        **dict(request),
        order=columns if request.by_position else (),
        already_marked=file.already_marked,
        found=file.found,
    )
    return _fit(
        run, as_read, file.responses, file.responses.examinees, versions, filename, warnings
    )


def file_as_read(conn: Connection, calibration_id: str) -> FileAsRead | None:
    """None unless the calibration was fitted to a file of answers."""
    stored = calibrations.stored_request(conn, calibration_id)
    return FileAsRead.model_validate_json(stored) if stored else None


def _not_marked_again(run: Run, first_id: str, versions: Versions, filename: str) -> list[str]:
    then = run.db.read(calibrations.load, first_id).marking_ids
    changed = [n for n, now in versions.items() if then.get(n, now.marking_id) != now.marking_id]
    warning = (
        f"{filename} holds marks, not the answers given, so the changed keys of {listed(changed)} "
        "made no difference. Upload a file that was marked by the new keys, or one that holds the "
        "options chosen."
    )
    return [warning] if changed else []


def calibrate_from_attempts(run: Run, request: CalibrateFromAttempts) -> CalibrationDetail:
    """Unless told otherwise, keep the standard that the examinees were held to."""
    versions = versions_in_use(run, request.bank_id)
    responses = stored_responses(run, request.bank_id, request.exam_id)
    every = run.db.read(pilots.of_bank, request.bank_id)
    sat = [each for each in every if each.attempts and request.exam_id in (None, each.exam_id)]
    if not (request.anchor_id or request.options.cut_scores or request.levels_upload_id):
        request = _with_own_standard(run, request, sat, FullMarks.of(responses.outcomes).out_of)
    who = run.db.read(pilots.identifiers, request.bank_id) if request.levels_upload_id else {}
    people = [who.get(attempt_id, "") for attempt_id in responses.examinees]
    source = f"attempts at {listed([each.title for each in sat], 3)}"
    return _fit(run, request, responses, people, versions, source, [])


def calibrate_from_difficulty(run: Run, request: CalibrateFromDifficulty) -> CalibrationDetail:
    versions = versions_in_use(run, request.bank_id)
    fit = judge(items_of(versions), request.options)
    labelled = fit.calibration.method == "labelled"
    source = "the questions' levels" if labelled else "judged difficulties"
    return _store(run, request, fit.calibration, versions, source, fit.report, [])


def versions_in_use(run: Run, bank_id: str) -> Versions:
    if versions := run.db.read(banks.active_versions, bank_id):
        return versions
    raise InvalidInput("Every item in this bank is retired. Restore or add some first.")


def items_of(versions: Versions) -> list[Item]:
    return [version.item for version in versions.values()]


def _with_own_standard(
    run: Run, request: CalibrateFromAttempts, sat: list[Pilot], out_of: Fraction
) -> CalibrateFromAttempts:
    if not request.afresh and (anchor_id := pilots.anchor_of(sat)):
        return request.model_copy(update={"anchor_id": anchor_id})
    found = {run.db.read(pilots.standard_of, each, out_of) for each in sat}
    standards = list(filter(None, found))
    if len(standards) != 1:
        cause = "These exams have different pass marks" if standards else "There is no pass mark"
        raise InvalidInput(
            f"{cause}, and one is never guessed. Give one, such as 70%, or a list of the "
            "examinees' levels.",
            code="no_pass_mark",
        )
    own = {
        "levels": request.options.levels or list(standards[0].levels),
        "cut_scores": list(standards[0].cut_scores),
    }
    return request.model_copy(update={"options": request.options.model_copy(update=own)})


def _fit(
    run: Run,
    request: _FromAnswers,
    responses: Responses,
    people: Sequence[str],
    versions: Versions,
    source: str,
    warnings: list[str],
) -> CalibrationDetail:
    if request.levels_upload_id:
        data, filename = run.db.read(uploads.content, request.levels_upload_id)
        levels = read_levels(data, filename, people, responses.levels, warnings)
        responses = replace(responses, levels=levels)
    anchor = _anchor(run, request.anchor_id, request.bank_id, versions)
    fit = calibrate(responses, request.options, items_of(versions), anchor, run.report)
    source += ", on an earlier calibration's scale" if anchor else ""
    return _store(run, request, fit.calibration, versions, source, fit.report, warnings)


def _anchor(
    run: Run, anchor_id: str | None, bank_id: str, versions: Versions
) -> Calibration | None:
    if anchor_id is None:
        return None
    stored = run.db.read(calibrations.load, anchor_id)
    if stored.bank_id != bank_id:
        raise NotFound("This bank has no such calibration.")
    anchor = stored.holding_for(versions)
    if not anchor.items:
        raise InvalidInput(
            "Every item of the earlier calibration has been retired or changed, so nothing links "
            "the two. Calibrate afresh, with a pass mark."
        )
    return anchor


def _store(
    run: Run,
    request: CalibrateFromDifficulty,
    calibration: Calibration,
    versions: Versions,
    source: str,
    report: Report | None,
    warnings: list[str],
) -> CalibrationDetail:
    warnings = [*warnings, *(report.warnings if report else ())]
    new = calibrations.new(run, calibration, versions, source, report, warnings)
    if report and isinstance(request, CalibrateFromFile):
        new["request"] = request.model_dump_json()
    return run.db.read(
        reports.detail, run.write_once(calibrations.add, request.bank_id, new, run.stamp)
    )
