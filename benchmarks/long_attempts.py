"""What an answer over REST costs the server at question 500, beside one at question 1."""

import json
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.stage import DATABASES, Stage, calibrated_bank, option_chosen, staged
from cutline.cli.output import print_table
from tests.support.exams import adaptive_exam, fixed_exam, start

PEOPLE = 8
COMPARED = 20  # questions at each end
LENGTH = 501  # the last answer also makes the result, so it is left out
BANK = calibrated_bank(600)
NEVER_SURE = {"ability": {"cuts": [0.0]}, "stopping": {"min_items": LENGTH, "max_items": LENGTH}}


def exams(stage: Stage) -> dict[str, dict[str, Any]]:
    whole, api = calibrated_bank(LENGTH), stage.api
    return {
        "fixed": fixed_exam(api, whole),
        "going back": fixed_exam(api, whole, delivery={"navigation": "free"}),
        "finishing early": fixed_exam(api, BANK, cut_scores=["50%"], early_finish={}),
        "adaptive": adaptive_exam(api, BANK, design=NEVER_SURE),
    }


def cpu_seconds(stage: Stage) -> float:
    threads = Path(f"/proc/{stage.server.process.pid}/task").iterdir()
    return sum(int((each / "schedstat").read_text().split()[0]) for each in threads) / 1e9


def answer(stage: Stage, attempt: dict[str, Any]) -> dict[str, Any]:
    """Every other one is right, so that no result is clear early."""
    number, name = attempt["step"]["number"], attempt["step"]["items"][0]["item"]
    options = [each["html"] for each in attempt["step"]["items"][0]["options"]]
    wanted = ("first", "second", "third", "fourth")[option_chosen(int(name[1:]), number % 2) - 1]
    position = next(place for place, html in enumerate(options, start=1) if wanted in html)
    path = f"/attempts/{attempt['id']}/steps/{number}"
    reply = stage.api.put(path, json={"answers": {name: str(position)}})
    return dict(json.loads(reply.raise_for_status().content))


def measure(stage: Stage, exam: dict[str, Any]) -> list[str]:
    answer(stage, start(stage.api, exam, "warming"))
    attempts = [start(stage.api, exam, f"person-{number}") for number in range(PEOPLE)]
    costs = []
    for first, last in pairwise((1, 1 + COMPARED, LENGTH - COMPARED, LENGTH)):
        before = cpu_seconds(stage)
        for _ in range(first, last):
            attempts = [answer(stage, attempt) for attempt in attempts]
        costs.append((cpu_seconds(stage) - before) / PEOPLE / (last - first))
    early, _, late = costs
    return [f"{1000 * early:.2f}", f"{1000 * late:.2f}", f"{late / early:.2f}"]


def main() -> None:
    rows = []
    for database in sys.argv[1:] or DATABASES:
        with staged(database) as stage:
            rows += [[database, n, *measure(stage, exam)] for n, exam in exams(stage).items()]
    print_table(
        "Milliseconds of the server's CPU for an answer, one at a time",
        ["Database", "Exam", "Questions 1-20", "481-500", "Ratio"],
        rows,
    )


if __name__ == "__main__":
    main()
