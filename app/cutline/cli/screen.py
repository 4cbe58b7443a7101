"""`cutline screen`."""

from pathlib import Path
from typing import Annotated

import typer

from cutline.cli.inputs import (
    ByPositionFlag,
    ItemsOption,
    MapOption,
    file_option,
    load_items,
    load_responses,
)
from cutline.cli.output import JsonFlag, print_json, print_table, progress_bar, warn
from cutline.cli.shorten import ResponsesArgument
from cutline.errors import InvalidInput, TooLarge
from cutline.wording import counted

commands = typer.Typer()

MOST_EXAMINEES = 50_000  # every pair is compared


@commands.command()
def screen(
    responses: ResponsesArgument,
    items: ItemsOption = None,
    seconds: Annotated[
        Path | None, file_option("The seconds spent on each item, laid out as the answers are.")
    ] = None,
    columns: MapOption = None,
    by_position: ByPositionFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Flag similar answers and implausible speed in one sitting, for a person to look at."""
    from cutline.engine.analysis.screening import flags
    from cutline.engine.analysis.screening.sitting import Sitting
    from cutline.formats.responses.seconds import read_seconds

    bank = load_items(items, columns)
    # Two people are not alike for leaving the same question blank, whatever a blank earns.
    sheets = load_responses(responses, "not-given", bank, by_position and bool(bank)).responses
    people, times = sheets.examinees, None
    if len(people) > MOST_EXAMINEES:
        raise TooLarge(
            f"{responses.name} has more than {MOST_EXAMINEES:,} examinees. Split it by sitting."
        )
    if seconds:
        warnings: list[str] = []
        times = read_seconds(seconds.read_bytes(), seconds.name, sheets, by_position, warnings)
        warn(warnings)
    with progress_bar("Screening") as progress:
        found = flags.screen(Sitting.of(sheets, times), progress)
    if not (found.compared or found.timed):
        raise InvalidInput(f"{responses.name} is too small to screen. {' '.join(found.notes)}")
    warn(found.notes)

    def why(flag: flags.Found) -> str:
        if flag.other is None:
            return flag.why
        row, name = flag.other + 1, people[flag.other]
        return f"Like {f'row {row}' if name == str(row) else f'{name} (row {row})'}. {flag.why}"

    rows = [(each.sheet + 1, people[each.sheet], each.kind, why(each)) for each in found.flags]
    if as_json:
        print_json(
            {
                "examinees": len(people),
                "flags": [
                    dict(zip(("row", "examinee", "kind", "why"), r, strict=True)) for r in rows
                ],
                "by_chance": round(found.by_chance, 2),
                "by_chance_at_most": round(found.by_chance_at_most, 2),
                "notes": found.notes,
            }
        )
        return
    if rows:
        print_table("Flags", ("Row", "Examinee", "Kind", "Why"), rows)
    flagged = len({each.sheet for each in found.flags})
    print(f"{counted(len(rows), 'flag')}, on {flagged:,} of {len(people):,} examinees.")
    print(flags.chance_in_words(found.by_chance, found.by_chance_at_most))
    print("A flag is a reason to look, and no proof.")
