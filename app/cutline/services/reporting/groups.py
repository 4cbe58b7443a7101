"""How the groups on the rosters did, with no small one shown or left to subtraction."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean

from cutline.services.exams.versions import Version
from cutline.services.reporting.counts import FEWEST_PEOPLE
from cutline.services.reporting.document import Group, Groups
from cutline.services.reporting.measuring import out_of
from cutline.services.reporting.sittings import Sitting
from cutline.wording import counted

MOST_GROUPS = 40
RISK = 0.05  # of calling any of a version's differences real when none is


def named_groups(first: Sequence[Sitting]) -> dict[str | None, list[Sitting]]:
    """Largest first, each under its commonest spelling."""
    members: dict[str, list[Sitting]] = defaultdict(list)
    for each in first:
        if each.group:
            members[each.group.casefold()].append(each)
    named = sorted(members.values(), key=lambda own: (-len(own), own[0].group))
    return {Counter(e.group for e in own).most_common(1)[0][0]: own for own in named}


def shown_groups(first: Sequence[Sitting]) -> dict[str | None, list[Sitting]]:
    """Largest first, and last everyone else, under None. Empty if there is nothing to compare."""
    found, rest = named_groups(first), [each for each in first if not each.group]
    # A small remainder takes in the smallest group, or the total less the others would show it.
    for name, own in reversed(list(found.items())):
        if len(found) > MOST_GROUPS or len(own) < FEWEST_PEOPLE or 0 < len(rest) < FEWEST_PEOPLE:
            rest += found.pop(name)
    found |= {None: rest} if rest else {}
    return found if len(found) > 1 else {}


def compare(version: Version, first: Sequence[Sitting]) -> Groups:
    if not (shown := shown_groups(first)):
        return Groups(
            says=f"Not given: it needs two groups with {FEWEST_PEOPLE} finished first attempts "
            "each. A person's group comes from the group column of a roster."
        )
    levels, comparable = version.blueprint.levels, not version.blueprint.form.facts.ends_when_clear
    (largest, reference), scale = next(iter(shown.items())), out_of(version) or 1
    bar, groups = NormalDist().inv_cdf(1 - RISK / 2 / (len(shown) - 1)), []
    for name, own in shown.items():
        shares = [each.share for each in own if each.share is not None]
        tally = Counter(each.level for each in own)
        says = "The largest group, with which the others are compared."
        if own is not reference:
            says = _difference(own, reference, levels[0], bar, largest) if levels else ""
        groups.append(
            Group(
                name=name,
                people=len(own),
                levels={level: tally[level] for level in levels} or None,
                pass_rate=1 - tally[levels[0]] / len(own) if levels else None,
                mean=fmean(shares) * scale if comparable and len(shares) >= FEWEST_PEOPLE else None,
                says=says,
            )
        )
    says = (
        f"First attempts by the group on the roster. Groups of fewer than {FEWEST_PEOPLE}, and "
        "any whose figures would give theirs away, are counted under everyone else. A difference "
        "is no proof of bias, since groups may differ in what they know."
    )
    if not comparable:
        says += " Results replace mean scores, because the marks earned cannot be compared here."
    return Groups(says=says, groups=groups)


def _difference(
    own: Sequence[Sitting], reference: Sequence[Sitting], lowest: str, bar: float, name: str | None
) -> str:
    """By the test of two proportions, with Yates's correction."""
    passed = [sum(each.level != lowest for each in group) for group in (own, reference)]
    gap = passed[0] / len(own) - passed[1] / len(reference)
    if not (points := round(abs(gap) * 100)):
        return f"The same rate as {name}."
    both, spread = sum(passed) / (len(own) + len(reference)), 1 / len(own) + 1 / len(reference)
    real = abs(gap) - spread / 2 > bar * math.sqrt(both * (1 - both) * spread)
    return (
        f"{counted(points, 'point')} {'above' if gap > 0 else 'below'} {name}, "
        f"which {'is more than chance explains' if real else 'chance could explain'}."
    )
