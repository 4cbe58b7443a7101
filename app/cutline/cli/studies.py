"""Commands that rerun the two papers' studies."""

from typing import Annotated

import typer

from cutline.cli.output import JsonFlag, print_json, print_table, progress_bar
from cutline.cli.simulate import PlotOption, SeedOption, plot_format, write_plot

commands = typer.Typer()


@commands.command("rudner-guo")
def rudner_guo(
    pools: Annotated[int, typer.Option(min=2, max=1000, help="Item pools to average over.")] = 20,
    examinees: Annotated[int, typer.Option(min=10, max=10**6, help="In each pool.")] = 500,
    seed: SeedOption = 0,
    plot: PlotOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Decision theory against IRT, and small pilots: Tables 4 and 5, and Figure 1 with --plot."""
    from cutline.workflows.studies.rudner_guo import LENGTHS, rerun

    kind = plot_format(plot)
    with progress_bar("Rudner & Guo") as progress:
        study = rerun(pools, examinees, seed, progress)
    if as_json:
        print_json(study.model_dump(mode="json"))
    else:
        for title, first, rows in (
            ("Table 4. Accuracy by test length and pool size", "Pool", study.table_4),
            ("Table 5. Accuracy by test length and pilot size", "Pilot", study.table_5),
        ):
            lines = []
            for row in rows:
                ours = [f"{_plain(c.accuracy)}±{_plain(c.standard_error)}" for c in row.cells]
                lines.append([f"{row.model} {row.pilot or row.pool}", *ours])
                lines.append(["  paper", *(_plain(cell.paper) for cell in row.cells)])
            print_table(title, [first, *(f"{length} items" for length in LENGTHS)], lines)
        print(f"± is the standard error over {pools} synthetic pools of {examinees:,} examinees.")
    if plot:
        from cutline.charts.studies import pilot_size_figure

        ours_by_pilot = {row.pilot or 0: [c.accuracy for c in row.cells] for row in study.table_5}
        theirs = {row.pilot or 0: [cell.paper for cell in row.cells] for row in study.table_5}
        write_plot(plot, kind, pilot_size_figure(LENGTHS, ours_by_pilot, theirs))


@commands.command("glas-vos")
def glas_vos(
    examinees: Annotated[int, typer.Option(min=20, max=10**6, help="In each row.")] = 4000,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Sequential and adaptive mastery tests on several dimensions: Tables 1 to 9."""
    from cutline.workflows.studies.glas_vos import rerun

    with progress_bar("Glas & Vos") as progress:
        study = rerun(examinees, seed, progress)
    if as_json:
        print_json(study.model_dump(mode="json"))
        return
    for table in study.tables:
        ignored = ", dimensions ignored" if table.dimensions_ignored else ""
        print_table(
            f"Table {table.number}. {table.combine.title()}, ρ = {table.correlation}{ignored}",
            ["Design", "Correct", "Paper", "Given", "Paper", "Loss", "Paper"],
            [
                [
                    f"{row.testlets}×{row.testlet_size} {row.method}",
                    f"{_plain(row.accuracy)}±{_plain(row.accuracy_se)}",
                    _plain(row.paper.accuracy, 2),
                    _plain(row.share_given, 2),
                    _plain(row.paper.share_given, 2),
                    f"{_plain(row.loss)}±{_plain(row.loss_se)}",
                    _plain(row.paper.loss, 4),
                ]
                for row in table.rows
            ],
        )
    print_table(
        "Table 9. Fixed conjunctive test, dimensions ignored",
        ["ρ", "True state", "Passed", "Paper", "Failed", "Paper"],
        [
            [pattern.correlation, state]
            + [
                text
                for decided in (1, 0)
                for text in (
                    f"{_plain(pattern.shares[true][decided])}"
                    f"±{_plain(pattern.standard_errors[true][decided])}",
                    _plain(pattern.paper[true][decided], 2),
                )
            ]
            for pattern in study.table_9
            for true, state in ((1, "mastery"), (0, "non-mastery"))
        ],
    )
    print(f"± is the standard error, with {study.examinees:,} examinees a row.")
    print("Design is testlets × items. Given is the share of the testlets given.")


def _plain(share: float, places: int = 3) -> str:
    return f"{share:.{places}f}".removeprefix("0")
