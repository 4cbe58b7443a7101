"""Time `cutline screen` with its start-up, and count whom it flags in simulated sittings."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from subprocess import DEVNULL, Popen

import numpy as np

from cutline.cli.output import print_table
from cutline.engine.analysis.screening.flags import screen
from tests.support.cohorts import cohort

FILES = ((1636, 170, "fixed"), (20_000, 170, "fixed"), (20_000, 300, "adaptive"))
EXAMS = (("fixed", 60), ("drawn", 90), ("adaptive", 150))
HONEST_PEOPLE = 2000  # in each cell of the table
LEAKED_TO, LEAK_ROUNDS = 15, 4


def files(folder: Path, people: int, items: int, kind: str) -> list[str]:
    return cohort(0, people, items, kind).write(folder)


def command(people: int, items: int, kind: str) -> list[str]:
    # Written by another process, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        arguments = pool.submit(files, Path(folder), people, items, kind).result()
        run = Popen([sys.executable, "-m", "cutline", "screen", *arguments], stdout=DEVNULL)
        _, status, used = os.wait4(run.pid, 0)
    assert status == 0
    seconds = used.ru_utime + used.ru_stime
    return [f"{people:,} × {items}, {kind}", f"{seconds:.1f}", f"{used.ru_maxrss / 1024:.0f}"]


def honest(kind: str, items: int, people: int, heavy: bool) -> str:
    seeds = range(HONEST_PEOPLE // people)
    sittings = (cohort(seed, people, items, kind, heavy=heavy, topics=3) for seed in seeds)
    flagged = sum(len({flag.sheet for flag in screen(each.sitting()).flags}) for each in sittings)
    return f"{flagged / len(seeds) / people:.2%}"


def caught(kind: str, items: int, people: int, quicker: int) -> str:
    sittings = (
        cohort(seed, people, items, kind, leak=LEAKED_TO, quicker=quicker).sitting()
        for seed in range(LEAK_ROUNDS)
    )
    flagged = ({flag.sheet for flag in screen(each).flags} for each in sittings)
    return f"{np.mean([sum(n >= people - LEAKED_TO for n in own) for own in flagged]):.0f}"


def main() -> None:
    rows = [command(*size) for size in FILES]
    print_table("cutline screen", ["Answers and times", "CPU seconds", "Peak MB"], rows)
    sizes = (15, 30, 200, 2000)
    rows = [
        [kind, "heavy tails" if heavy else "bell curve"]
        + [honest(kind, items, people, heavy) for people in sizes]
        for (kind, items), heavy in product(EXAMS, (False, True))
    ]
    print_table(
        "Honest people flagged, by sitting size", ["Exam", "Speeds", *map(str, sizes)], rows
    )
    paces = (1, 3, 5, 10)
    rows = [
        [kind, str(people), *(caught(kind, items, people, quicker) for quicker in paces)]
        for (kind, items), people in product(EXAMS, (40, 300))
    ]
    title = f"Flagged, of {LEAKED_TO} with leaked keys"
    print_table(title, ["Exam", "People", *(f"{pace}× as quick" for pace in paces)], rows)


if __name__ == "__main__":
    main()
