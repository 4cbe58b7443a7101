"""`cutline calibrate` and `cutline advise`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cutline.cli.inputs import (
    Blanks,
    BlanksOption,
    ByPositionFlag,
    CalibrationArgument,
    CutScores,
    DecidesOption,
    DesignOption,
    ItemsOption,
    Levels,
    MapOption,
    file_option,
    load_bank,
    load_calibration,
    load_design,
    load_items,
)
from cutline.cli.output import JsonFlag, print_figures, print_json, print_table, progress_bar, warn
from cutline.errors import InvalidInput

if TYPE_CHECKING:
    from cutline.workflows.calibrating.calibrate import Calibrated, CalibrationOptions
    from cutline.workflows.calibrating.report import Report

commands = typer.Typer()

_FLAGS_SHOWN = 40


@commands.command()
def calibrate(
    responses: Annotated[
        Path,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="The pilot's answers or, with no pilot, a bank with a level or difficulty column.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", dir_okay=False, help="The calibration to write, as JSON."),
    ],
    model: Annotated[
        Literal["pooled", "proportions", "rasch", "2pl", "3pl"] | None,
        typer.Option(help="Default: pooled, or rasch where the items have dimensions."),
    ] = None,
    levels: Levels = None,
    cut_scores: CutScores = None,
    items: ItemsOption = None,
    columns: MapOption = None,
    anchor: Annotated[
        Path | None, file_option("A calibration whose scale and cuts to keep.")
    ] = None,
    blanks: BlanksOption = None,
    by_position: ByPositionFlag = False,
    priors: Annotated[bool, typer.Option(help="Use mild priors in rasch, 2pl and 3pl.")] = True,
    table: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the parameter table, as CSV.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a calibration to a pilot's answers, and report on the items and the accuracy."""
    from cutline.formats.io.write_table import csv_chunks
    from cutline.formats.parameters import parameter_rows, write_calibration
    from cutline.workflows.calibrating.fitting import typed_options

    _check_outputs([output, table], [responses, items, anchor])
    options = typed_options(levels, cut_scores, model, priors)
    done = _calibrated(responses, options, items, columns, anchor, blanks, by_position)
    _write(output, write_calibration(done.calibration))
    if table and done.calibration.kind == "pooled":
        warn([f"A pooled calibration has no parameter table, so {table} was not written."])
    elif table:
        _write(table, b"".join(csv_chunks(parameter_rows(done.calibration))))
    warn(done.report.warnings)
    warn(f"Results will be provisional. {reason}" for reason in done.report.provisional)
    if as_json:
        print_json(done.report.model_dump(mode="json"))
    else:
        _print_report(done.report, output)


def _calibrated(
    path: Path,
    options: "CalibrationOptions",
    items: Path | None,
    columns: list[str] | None,
    anchor: Path | None,
    blanks: Blanks,
    by_position: bool,
) -> "Calibrated":
    from dataclasses import replace

    from cutline.formats.responses.read import read_responses
    from cutline.workflows.calibrating import calibrate as workflow

    bank = load_items(items, columns)
    earlier = load_calibration(anchor) if anchor else None
    try:
        found = read_responses(
            path.read_bytes(),
            path.name,
            items=bank,
            blanks=blanks,
            by_position=by_position,
            calibration=earlier,
        )
    except InvalidInput:
        if items or anchor or not _has_questions(path, columns):
            raise
        return workflow.judge(load_items(path, columns), options)
    try:
        with progress_bar("Calibrating") as progress:
            done = workflow.calibrate(found.responses, options, bank, earlier, progress)
    except InvalidInput as error:
        warn(found.warnings)
        raise InvalidInput(f"{path.name}: {error.message}", code=error.code) from None
    warnings = [*found.warnings, *done.report.warnings]
    return replace(done, report=done.report.model_copy(update={"warnings": warnings}))


def _has_questions(path: Path, columns: list[str] | None) -> bool:
    try:
        items = load_bank(path, columns).items
    except InvalidInput:
        return False
    return any(item.type or item.level or item.difficulty is not None for item in items)


def _check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InvalidInput(
                f"{path} is named twice, and would be overwritten. Choose another output."
            )
        if not path.parent.is_dir():
            raise InvalidInput(f"{path} cannot be written: there is no folder {path.parent}.")
        taken.add(path.resolve())


def _write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from None


def _print_report(report: "Report", output: Path) -> None:
    if report.level_counts:
        print_table("Levels", ("Level", "Examinees"), report.level_counts.items())
    if report.figures:
        print_figures("The default design", report.figures)
    if agreement := report.full_test_agreement:
        print(
            f"Two sittings of a full-length test would agree about {agreement:.0%} of the time. "
            "That is another matter: it counts the luck of both days, which no shortening removes."
        )
    flagged = sorted(report.items, key=lambda item: not item.withheld)
    rows = [
        (
            item.item,
            *("" if x is None else f"{x:.2f}" for x in (item.share_right, item.discrimination)),
            flag.message,
        )
        for item in flagged
        for flag in item.flags
    ]
    if rows:
        more = (
            f": {_FLAGS_SHOWN} of {len(rows)} (--json lists all)"
            if len(rows) > _FLAGS_SHOWN
            else ""
        )
        print_table(
            f"Flags{more}", ("Item", "Right", "Discrimination", "Flag"), rows[:_FLAGS_SHOWN]
        )
    judged = "the questions' levels" if report.method == "labelled" else "judged difficulties"
    source = f"{report.examinees:,} examinees" if report.examinees else judged
    print(f"Wrote {output}: {len(report.items):,} items, {report.method} model, from {source}.")
    if report.cut_source:
        print(f"The levels come from {report.cut_source}.")


@commands.command()
def advise(
    calibration: CalibrationArgument,
    goal: Annotated[
        list[str],
        typer.Argument(
            help='"90% accurate", "at most 5% false passes", "at most 15 questions", or several.'
        ),
    ],
    design: DesignOption = None,
    decides: DecidesOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Write the design, as TOML."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the design that meets a goal, or say how near this bank can come."""
    from cutline.formats.designs import write_design
    from cutline.workflows import advice as workflow

    _check_outputs([output], [calibration, design])
    fitted, base = load_calibration(calibration), load_design(design, decides)
    with progress_bar("Trying designs") as progress:
        advice = workflow.advise(fitted, " ".join(goal), base, progress)
    warn(advice.warnings)
    if output:
        _write(output, write_design(advice.design))
    if as_json:
        figures = advice.figures.model_dump(mode="json")  # whole, as the other commands give them
        print_json(advice.model_dump(mode="json", exclude_none=True) | {"figures": figures})
    else:
        print_figures(advice.message, advice.figures)
        print(write_design(advice.design).decode())
