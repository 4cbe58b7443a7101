"""`cutline study leaks`."""

from pathlib import Path
from typing import Annotated

import typer

from cutline.cli.inputs import BlanksOption, load_responses
from cutline.cli.output import JsonFlag, print_json, print_table, progress_bar
from cutline.cli.short_tests import Examinees, Pilots, PilotSize, Seed

commands = typer.Typer()


@commands.command("leaks")
def leaks(
    responses: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="Real answers. Default: synthetic banks."),
    ] = None,
    blanks: BlanksOption = None,
    pilot_size: PilotSize = 300,
    pilots: Pilots = 40,
    examinees: Examinees = 300,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """What the bank watch flags when 20 harder items leak to a third of a cohort, or none do."""
    from cutline.workflows.studies import leaks as study

    real = load_responses(responses, blanks).responses if responses else None
    with progress_bar("Leaks") as progress:
        found = study.leaks(real, pilots, pilot_size, examinees, seed, progress=progress)
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    print_table(
        f"Items flagged as easier, over {pilots} pilots",
        ["Case", "Testable", "Found", "Others", "Any other", "15 and 3", "Cohort warning"],
        [
            [row.case, f"{row.testable:.1f}", f"{row.found:.1f}", f"{row.others:.2f}"]
            + [
                "–" if share is None else f"{share:.0%}"
                for share in (row.any_other, row.target_met, row.cohort_warned)
            ]
            for row in found.rows
        ],
    )
    print("Testable leaked items have enough answers. The last three columns are shares of runs.")
