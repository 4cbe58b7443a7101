"""Results go to standard output; progress and warnings to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cutline.engine import Summary

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for heading in header:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(str(cell) for cell in row))
    # Users' text is never read as rich's markup.
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_figures(title: str, figures: "Summary") -> None:
    rows = [
        (figures.measure.capitalize(), f"{figures.accuracy:.1%} ± {figures.accuracy_se:.1%}"),
        *((f"  at {level}", f"{share:.1%}") for level, share in figures.accuracy_by_level.items()),
        ("False passes", f"{figures.false_pass:.1%} ± {figures.false_pass_se:.1%}"),
        ("False fails", f"{figures.false_fail:.1%} ± {figures.false_fail_se:.1%}"),
        ("Mean confidence", f"{figures.mean_confidence:.1%}"),
        ("Length", f"{figures.mean_items:.1f} items on average, at most {figures.max_items}"),
    ]
    if topics := figures.topics:
        rows.append(
            ("Topics decided", f"{topics.clear:.1%}, and {topics.right:.1%} of those rightly")
        )
    print(title)
    print_table("", ("Figure", "Value"), rows)
    print(f"{figures.source} ± is one standard error.")


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"Warning: {message}", file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work done."""
    if not sys.stderr.isatty():
        yield lambda _done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda done: bar.update(task, completed=done)


def estimates_line(rows: Iterable[object], label: str, name: str, places: int) -> list[str]:
    """A line of a study's table: each row's figure of this name, with its standard error."""
    figures = (getattr(row, name) for row in rows)
    return [label, *(f"{f.mean:.{places}f} ± {f.standard_error:.{places}f}" for f in figures)]
