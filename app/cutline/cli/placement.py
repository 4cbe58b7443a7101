"""`cutline study placement` and `cutline study bank-size`."""

from typing import Annotated

import typer

from cutline.cli.output import JsonFlag, print_json, print_table, progress_bar
from cutline.cli.simulate import SeedOption

commands = typer.Typer()


@commands.command()
def placement(
    banks: Annotated[int, typer.Option(min=1, max=1000, help="In each world.")] = 6,
    examinees: Annotated[int, typer.Option(min=20, max=10**5, help="For each bank.")] = 400,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Placement with no pilot, on five-level banks in which a third of the labels are wrong."""
    from cutline.workflows.studies.placement import REFINED_ON, rerun

    with progress_bar("Placement") as progress:
        study = rerun(banks, examinees, seed, progress)
    if as_json:
        print_json(study.model_dump(mode="json"))
        return
    for title, column in (
        ("From the labels alone", [row.labels for row in study.rows]),
        (f"Refined on {REFINED_ON} attempts", [row.refined for row in study.rows]),
        ("The ceiling: true parameters, whole bank", [row.ceiling for row in study.rows]),
    ):
        print_table(
            title,
            ["World", "Right", "Within one", "Too high", "Confidence", "Items"],
            [
                [row.world]
                + [f"{x:.1%}" for x in (own.right, own.within_one, own.too_high, own.confidence)]
                + [f"{own.mean_items:.0f}"]
                for row, own in zip(study.rows, column, strict=True)
            ],
        )
    print(f"{banks} banks of {examinees:,} examinees a row. Too high is that of the worst level.")


@commands.command()
def bank_size(
    candidates: Annotated[int, typer.Option(min=50, max=10**4, help="Weak ones, a figure.")] = 300,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Build the bank that is said to resist a leak, and see whether it does."""
    from cutline.workflows.studies.bank_size import rerun

    with progress_bar("Leaks") as progress:
        rows = rerun(candidates, seed, progress)
    if as_json:
        print_json({"rows": [row.model_dump(mode="json") for row in rows]})
        return
    print_table(
        "Weak candidates who pass: with no help, and with what earlier candidates saw",
        ["Bank", "Sources", "Unaided", "Helped", "Bank needed", "Unaided there", "Helped there"],
        [
            [
                row.bank,
                row.sources,
                f"{row.unaided:.0%}",
                f"{row.helped:.0%}",
                row.bank_needed,
                f"{row.unaided_there:.0%}",
                f"{row.helped_there:.0%}",
            ]
            for row in rows
        ],
    )
