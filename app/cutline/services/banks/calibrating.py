"""Calibrate a bank from a file of answers, or take its parameters from a table."""

from collections.abc import Mapping
from typing import Literal

from cutline.engine.parameters import Calibration
from cutline.errors import InvalidInput
from cutline.formats.parameters import holds_parameters, read_calibration
from cutline.formats.responses import read_responses
from cutline.services.banks import banks, calibrations
from cutline.services.banks.calibrations import CalibrationSummary
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.values import Value
from cutline.services.work import uploads
from cutline.services.work.run import Run
from cutline.workflows.calibrate import CalibrationOptions, Report, calibrate


class CalibrateFromFile(Value):
    bank_id: str
    upload_id: str
    options: CalibrationOptions = CalibrationOptions()
    blanks: Literal["wrong", "not-given"] | None = None
    by_position: bool = False


class CalibrationMade(CalibrationSummary):
    warnings: list[str]
    report: Report | None


def calibrate_from_file(run: Run, request: CalibrateFromFile) -> CalibrationMade:
    data, filename = run.db.read(uploads.content, request.upload_id)
    versions = run.db.read(banks.active_versions, request.bank_id)
    if holds_parameters(data, filename):
        calibration, warnings = _for_bank(read_calibration(data, filename), versions, filename)
        return store(run, request.bank_id, calibration, versions, filename, None, warnings)

    items = [version.item for version in versions.values()]
    file = read_responses(
        data, filename, items=items, blanks=request.blanks, by_position=request.by_position
    )
    fit = calibrate(file.responses, request.options, items, progress=run.report)
    warnings = [*file.warnings, *fit.report.warnings]
    return store(run, request.bank_id, fit.calibration, versions, filename, fit.report, warnings)


def store(
    run: Run,
    bank_id: str,
    calibration: Calibration,
    versions: Mapping[str, ItemVersion],
    source: str,
    report: Report | None,
    warnings: list[str],
) -> CalibrationMade:
    report = report and report.model_copy(update={"warnings": warnings})
    new = calibrations.new(calibration, versions, source, report and report.model_dump_json())
    calibration_id = run.db.write(calibrations.add, bank_id, new, run.stamp)
    summary = run.db.read(calibrations.summary, calibration_id)
    return CalibrationMade(**summary.model_dump(), warnings=warnings, report=report)


def _for_bank(
    calibration: Calibration, versions: Mapping[str, ItemVersion], filename: str
) -> tuple[Calibration, list[str]]:
    known = tuple(item for item in calibration.items if item.item in versions)
    unknown = ", ".join(item.item for item in calibration.items if item.item not in versions)
    if not known:
        raise InvalidInput(
            f"No item in {filename} is in this bank. The file starts with "
            f"'{calibration.items[0].item}', and the bank with '{next(iter(versions), '')}'."
        )
    warnings = [f"{filename} has items that the bank has not: {unknown}."] if unknown else []
    return calibration.model_copy(update={"items": known}), warnings
