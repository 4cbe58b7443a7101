"""Who sat, with what result, and for how long.

The results of fewer than `FEWEST_PEOPLE` are in no figure, not even a total, so that no
subtraction gives them away.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from cutline.services.reporting.document import Figure, Lengths, Outcomes, Results, Turnout, Unit
from cutline.services.reporting.sittings import Edition, Sitting
from cutline.wording import counted

FEWEST_PEOPLE = 10


def too_few(have: int, needed: int, what: str = "finished first attempts") -> str:
    return f"Not given: it needs {needed:,} {what}, and has {have:,}."


def count(label: str, value: int, says: str) -> Figure:
    return Figure(label=label, unit="count", value=value, says=says)


def turnout(sittings: Sequence[Sitting]) -> Turnout:
    statuses = Counter(each.status for each in sittings)
    real = [each for each in sittings if each.status != "void"]
    first, running, incomplete = (
        sum(e.first for e in real),
        statuses["open"],
        statuses["incomplete"],
    )
    return Turnout(
        candidates=count(
            "Candidates",
            len({each.person for each in real}),
            "The different people who started an attempt in the period.",
        ),
        first_attempts=count(
            "First attempts", first, "Attempts by someone who had never sat this exam before."
        ),
        retakes=count(
            "Retakes",
            len(real) - first,
            "Attempts by someone who had sat it before, in this period or an earlier one.",
        ),
        without_result=count(
            "Not finished",
            running + incomplete,
            f"Of these attempts, {running:,} still running and {incomplete:,} left incomplete have "
            "no result, and are in no rate or score."
            if running or incomplete
            else "Every one of these attempts was finished.",
        ),
        void=count("Void", statuses["void"], "Attempts that staff annulled count nowhere else."),
    )


def outcomes(editions: Sequence[Edition]) -> Outcomes | None:
    """The smallest parts are one version's first attempts, and its retakes."""
    if not (graded := [each for each in editions if each.version.blueprint.levels]):
        return None
    first, again = (
        [
            (edition, [e for e in edition.sittings if e.level and e.first == is_first])
            for edition in graded
        ]
        for is_first in (True, False)
    )
    return Outcomes(
        all_attempts=_results("All attempts", "attempts", first + again),
        first_attempts=_results("First attempts", "first attempts", first),
        retakes=_results("Retakes", "retakes", again),
    )


def _results(label: str, noun: str, parts: Sequence[tuple[Edition, list[Sitting]]]) -> Results:
    total = sum(len(own) for _, own in parts)
    people = [len({each.person for each in own}) for _, own in parts]
    shown = [part for part, size in zip(parts, people, strict=True) if size >= FEWEST_PEOPLE]
    rate = Figure(label=label, unit="share", value=None, says=f"There were no finished {noun}.")
    if not shown:
        why = too_few(max(people), FEWEST_PEOPLE, "different people with a result")
        if sum(map(bool, people)) > 1:
            why += " Each version's first attempts and its retakes are counted apart."
        return Results(attempts=total, levels=None, pass_rate=rate.withheld(why) if total else rate)
    levels: Counter[str] = Counter()
    passed, orders = 0, {edition.version.blueprint.levels for edition, _ in shown}
    for edition, own in shown:
        order = edition.version.blueprint.levels
        levels.update(dict.fromkeys(order, 0))
        levels.update(each.level for each in own if each.level)
        passed += sum(each.level != order[0] for each in own)
    how = (
        "passed" if {len(each) for each in orders} == {2} else "were placed above the lowest level"
    )
    says = f"{passed:,} of {levels.total():,} {noun} {how}"
    if hidden := total - levels.total():
        says += f", leaving out {hidden:,} more that belong to too few people to show"
    rate = Figure(label=label, unit="share", value=passed / levels.total(), says=f"{says}.")
    return Results(
        attempts=total, levels=dict(levels) if len(orders) == 1 else None, pass_rate=rate
    )


def lengths(first: Sequence[Sitting], longest: int) -> Lengths:
    def figure(label: str, unit: Unit, value: float, says: str) -> Figure:
        found = Figure(label=label, unit=unit, value=value, says=says)
        return found if enough else found.withheld(too_few(len(first), FEWEST_PEOPLE))

    enough, given = len(first) >= FEWEST_PEOPLE, [each.length for each in first] or [0]
    return Lengths(
        mean=figure(
            "Mean length",
            "questions",
            fmean(given),
            f"The questions in an average attempt, of at most {counted(longest, 'question')}.",
        ),
        fewest=figure("Shortest", "questions", min(given), "No attempt had fewer questions."),
        most=figure("Longest", "questions", max(given), "No attempt had more questions."),
        minutes=figure(
            "Median time",
            "minutes",
            median([each.minutes for each in first] or [0]),
            "Half of the attempts took less than this from the start to the last answer.",
        ),
    )
