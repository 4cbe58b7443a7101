"""`cutline check`: read a bank file and report on it."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutline.cli.inputs import MapOption, load_bank
from cutline.cli.output import JsonFlag, print_json, print_table, warn
from cutline.marks import plain

if TYPE_CHECKING:
    from cutline.formats.banks.read import BankFile
    from cutline.items.item import Item

commands = typer.Typer()

_ITEMS_SHOWN = 50


@commands.command()
def check(
    bank: Annotated[
        Path,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="CSV, xlsx, Word, text, Moodle XML, GIFT, Aiken, QTI, or a zip.",
        ),
    ],
    columns: MapOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Read a bank file and report on it, storing nothing."""
    found = load_bank(bank, columns)
    warn(found.warnings)
    if as_json:
        print_json(_as_json(found))
    else:
        _print_report(bank.name, found)


def _as_json(found: "BankFile") -> dict[str, object]:
    from cutline.formats.banks.review_fields import ReviewFields

    return {
        "items": [
            {
                "item": item.name,
                "type": item.type,
                "marks": plain(item.marks),
                "question": item.text,
                "options": [option.text for option in item.options],
                "key": item.key_texts(),
                "topic": item.topic,
                "testlet": item.testlet,
                "level": item.level,
                "status": review.status or "approved",
                "author": review.author,
                "reference": review.reference,
                "comments": list(review.comments),
            }
            for item in found.items
            for review in [found.reviews.get(item.name, ReviewFields())]
        ],
        "skipped": [{"where": skip.where, "reason": skip.reason} for skip in found.skipped],
        "warnings": found.warnings,
        "calibrated": len(found.calibration.items) if found.calibration else 0,
        "media": len(found.media),
    }


def _key_of(item: "Item") -> list[str]:
    """With the options' letters, as one picture reads like another."""
    if item.type not in ("choice", "multiple"):
        return item.key_texts()
    return [f"{option.id}. {option.text}" for option in item.options if option.id in item.key]


def _print_report(filename: str, found: "BankFile") -> None:
    from cutline.engine.placement.names import propose

    rows = [
        (
            item.name,
            item.type or "",
            f"{float(item.marks):g}",
            _clipped(item.text),
            _clipped("; ".join(_key_of(item))),
        )
        for item in found.items[:_ITEMS_SHOWN]
    ]
    if rows:
        whole = len(rows) == len(found.items)
        title = "Items" if whole else f"The first {len(rows)} items (--json lists them all)"
        print_table(title, ("Item", "Type", "Marks", "Question", "Key"), rows)
    if found.skipped:
        print_table("Skipped", ("Where", "Why"), [(s.where, s.reason) for s in found.skipped])
    if (proposal := propose(item.level for item in found.items)).levels:
        order = "lowest first" if proposal.certain else "whose order must be given with --levels"
        sizes = zip(proposal.levels, proposal.questions, strict=True)
        print(f"Levels, {order}: {', '.join(f'{name} ({size})' for name, size in sizes)}.")
    counts = Counter[str](item.type or "without text" for item in found.items)
    counts["calibrated"] = len(found.calibration.items) if found.calibration else 0
    detail = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    read = f"{len(found.items):,} read" + (f" ({detail})" if detail else "")
    print(f"{filename}: {read}, {len(found.skipped):,} skipped.")


def _clipped(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 70 else f"{text[:69]}…"
