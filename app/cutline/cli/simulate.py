"""Commands that try a design, and classify finished answer sheets."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutline.cli.inputs import (
    BlanksOption,
    ByPositionFlag,
    CalibrationArgument,
    DecidesOption,
    DesignOption,
    ItemsOption,
    MapOption,
    file_option,
    load_calibration,
    load_design,
    load_items,
    load_responses,
)
from cutline.cli.output import JsonFlag, print_figures, print_json, print_table, progress_bar, warn
from cutline.errors import InvalidInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cutline.workflows.simulate import SimulationReport

commands = typer.Typer()

PLOT_FORMATS = ("png", "svg", "pdf")

SeedOption = Annotated[
    int, typer.Option(min=0, max=2**63 - 1, help="The same seed gives the same figures.")
]
PlotOption = Annotated[
    Path | None, typer.Option(dir_okay=False, help="Draw the figures in this .png, .svg or .pdf.")
]


@commands.command()
def simulate(
    calibration: CalibrationArgument,
    design: DesignOption = None,
    decides: DecidesOption = None,
    examinees: Annotated[
        int | None,
        typer.Option(min=1, max=10**7, help="Default: 5,000, or everyone in --responses."),
    ] = None,
    responses: Annotated[Path | None, file_option("Replay these examinees' answers.")] = None,
    cut_scores: Annotated[
        str | None, typer.Option(help="True levels for --responses, from totals: 117 or 60%,80%.")
    ] = None,
    truth: Annotated[Path | None, file_option("Draw answers from these parameters.")] = None,
    items: ItemsOption = None,
    columns: MapOption = None,
    blanks: BlanksOption = None,
    by_position: ByPositionFlag = False,
    seed: SeedOption = 0,
    curve: Annotated[bool, typer.Option("--curve", help="Trace accuracy against length.")] = False,
    plot: PlotOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Try a design on simulated examinees, or replay real ones' answers."""
    from cutline.workflows.simulate import replayed_trial, run_trial, simulated_trial

    kind = plot_format(plot)
    if responses and truth:
        raise InvalidInput("Give --responses or --truth, not both: each says how people answer.")
    if not responses and (cut_scores or items or blanks or by_position):
        raise InvalidInput(
            "--cut-scores, --items, --blanks and --by-position describe a file of answers: add "
            "--responses. For simulated examinees, set `ability.cuts` in the design."
        )
    believed, chosen = load_calibration(calibration), load_design(design, decides)
    if responses:
        from cutline.workflows.calibrating.fitting import typed_options

        answers = load_responses(
            responses, blanks, load_items(items, columns), by_position, believed
        )
        cuts = typed_options(None, cut_scores).cut_scores
        trial = replayed_trial(believed, chosen, answers.responses, cuts, examinees, seed)
    else:
        actual = load_calibration(truth) if truth else None
        trial = simulated_trial(believed, chosen, examinees, seed, actual)
    with progress_bar("Simulating") as progress:
        report = run_trial(trial, curve=curve, progress=progress)
    warn(report.warnings)
    if as_json:
        print_json(report.model_dump(mode="json", exclude=None if curve else {"curve"}))
    else:
        if report.cross_validated:
            print_figures("On the calibration's pilot", report.cross_validated)
        _print_summary(report)
        _print_leaks(report)
        _print_details(report)
    if plot:
        from cutline.charts.simulation import simulation_figure

        figure = simulation_figure(
            report,
            report.by_ability,
            report.by_confidence,
            list(report.exposure.values()),
            report.curve or [],
            _ability_label(report),
        )
        write_plot(plot, kind, figure)


@commands.command()
def score(
    calibration: CalibrationArgument,
    responses: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="One row for each examinee.")
    ],
    design: DesignOption = None,
    items: ItemsOption = None,
    columns: MapOption = None,
    blanks: BlanksOption = None,
    by_position: ByPositionFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Classify finished answer sheets, and print the results as CSV."""
    from cutline.formats.io.write_table import csv_chunks
    from cutline.workflows.score import score_responses, score_rows

    believed, chosen = load_calibration(calibration), load_design(design)
    sheets = load_responses(responses, blanks, load_items(items, columns), by_position, believed)
    scores = score_responses(believed, chosen, sheets.responses, sheets.names)
    warn(scores.warnings)
    if as_json:
        print_json(scores.model_dump(mode="json"))
    else:
        sys.stdout.buffer.writelines(csv_chunks(score_rows(scores)))


def plot_format(path: Path | None) -> str:
    """Checked before the work, so that a slip in the name wastes none of it."""
    if path is None:
        return ""
    if (kind := path.suffix[1:].lower()) not in PLOT_FORMATS:
        raise InvalidInput(f"The plot {path} must end in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise InvalidInput(f"The plot cannot be written: there is no folder {path.parent}.")
    return kind


def write_plot(path: Path, kind: str, figure: "Figure") -> None:
    try:
        figure.savefig(path, format=kind, dpi=130)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from None


def _ability_label(report: "SimulationReport") -> str:
    if report.replayed:
        return "Share right on all items"
    cuts = report.design.ability.cuts
    return "Margin over the cuts" if isinstance(cuts, dict) and len(cuts) > 1 else "True ability"


def _print_summary(report: "SimulationReport") -> None:
    rows = [
        (report.measure.capitalize(), f"{report.accuracy:.1%} ± {report.accuracy_se:.1%}"),
        ("The mean over the levels", f"{report.balanced_accuracy:.1%}"),
        ("Placed too high", f"{report.false_pass:.1%} of those who could be"),
        ("Placed too low", f"{report.false_fail:.1%} of those who could be"),
        ("Kappa with the true level", f"{report.kappa:.3f}"),
        ("Mean confidence", f"{report.mean_confidence:.1%}"),
        (
            "Items",
            f"{report.mean_items:.1f} ({report.fewest_items} to {report.most_items})",
        ),
        ("Longest allowed", f"{report.max_items} items"),
        ("Loss", f"{report.mean_loss:.4f} ± {report.mean_loss_se:.4f}"),
        ("Most-shown item", f"{report.max_exposure:.1%} of examinees"),
        ("Items used", f"{report.items_used} of {len(report.exposure)}"),
        ("Overlap of two tests", f"{report.overlap:.1%}"),
    ]
    if twice := report.consistency:
        rows.append(("Same level twice", f"{twice.agreement:.1%} (kappa {twice.kappa:.3f})"))
    rates = report.guesser_pass_rates.items()
    rows += [(f"Someone who {way} passes", f"{rate:.1%}") for way, rate in rates]
    rows.append(("… when told the ten most-shown answers", f"{report.leaked_pass_rate:.1%}"))
    rows += [(f"Ended by {reason}", f"{share:.1%}") for reason, share in report.reasons.items()]
    who = "replayed" if report.replayed else "simulated"
    print_table(f"{report.examinees:,} {who} examinees", ["Figure", "Value"], rows)


def _print_leaks(report: "SimulationReport") -> None:
    if (leaks := report.leaks) is None:
        return
    rows = [["0", f"{leaks.unaided:.0%}", "", ""]]
    for leak in leaks.shared:
        bank = f"about {leak.bank_needed:,}" if leak.bank_needed else "this one"
        cap = f"{leak.max_exposure_needed:g}" if leak.max_exposure_needed else ""
        rows.append([str(leak.sources), f"{leak.pass_rate:.0%}", bank, cap])
    print_table(
        f"With earlier candidates' questions and answers: {leaks.weak}",
        ["Earlier candidates", "Placed higher", "A bank that resists", "With max_exposure"],
        rows,
    )


def _print_details(report: "SimulationReport") -> None:
    errors = {level: f"{1 - share:.1%}" for level, share in report.accuracy_by_level.items()}
    print_table(
        "Decided levels",
        ["True level", *report.confusion, "Error rate"],
        [[level, *row.values(), errors.get(level, "-")] for level, row in report.confusion.items()],
    )
    print_table(
        "Along ability",
        [_ability_label(report), "Examinees", "Accuracy", "Items"],
        [
            [f"{b.mean_ability:.2f}", b.examinees, f"{b.accuracy:.1%}", f"{b.mean_items:.1f}"]
            for b in report.by_ability
        ],
    )
    print_table(
        "Is the confidence true?",
        ["Stated", "Examinees", "Accuracy"],
        [
            [f"{band.mean_confidence:.1%}", band.examinees, f"{band.accuracy:.1%}"]
            for band in report.by_confidence
        ],
    )
    if report.curve:
        print_table(
            "Accuracy against length",
            [
                "Confidence" if report.curve[0].confidence else "Item cost",
                "Items",
                "Accuracy",
                "Balanced",
                "Too high",
                "Too low",
            ],
            [
                [f"{p.confidence or p.item_cost:g}", f"{p.mean_items:.1f}"]
                + [
                    f"{x:.1%}"
                    for x in (p.accuracy, p.balanced_accuracy, p.false_pass, p.false_fail)
                ]
                for p in report.curve
            ],
        )
