"""Differential item functioning: Mantel-Haenszel (Holland & Thayer, 1988), with ETS classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from cutline.engine.analysis.findings import Flag, GroupDifference
from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.posterior import Sheets

FEWEST_IN_A_GROUP = 10
_DELTA = -2.35


def comparable_groups(groups: Sequence[str | None]) -> list[str]:
    """The groups that are large enough, the largest first: it is the reference."""
    sizes = Counter(group for group in groups if group)
    return [group for group, size in sizes.most_common() if size >= FEWEST_IN_A_GROUP]


def matching_strata(totals: Floats) -> Ints:
    """People of like total. Equal totals stay together; small samples get wider strata."""
    count = min(max(len(totals) // 20, 3), 60)
    edges = np.unique(np.quantile(totals, np.linspace(0, 1, count + 1)[1:-1]))
    return np.searchsorted(edges, totals)


def group_differences(
    sheets: Sheets, strata: Ints, groups: Sequence[str | None]
) -> list[tuple[GroupDifference, ...]]:
    """For each item, every group against the largest."""
    names, labels = comparable_groups(groups), np.array(groups, dtype=object)
    found: list[tuple[GroupDifference, ...]] = [()] * sheets.scores.shape[1]

    @cache
    def sums(group: str) -> tuple[Floats, Floats, Floats]:
        """Strata × items: the shares of the marks won and lost, and their products."""
        rows = np.flatnonzero(labels == group)
        won, asked, products = np.zeros((3, strata.max() + 1, len(found)))
        for some, own in sheets.of(rows).parts():
            members = np.eye(len(won))[strata[rows[some]]].T
            won += members @ own.share
            asked += members @ own.asked
            products += members @ (own.share * (1 - own.share))
        return won, asked - won, products

    for group in names[1:]:
        (a, b, own_parts), (c, d, parts) = sums(names[0]), sums(group)
        for item, delta, error, p_value in _mantel_haenszel(a, b, c, d, own_parts + parts):
            difference = GroupDifference(
                group=group,
                reference=names[0],
                delta=delta,
                standard_error=error,
                p_value=p_value,
                ets_class=_ets_class(abs(delta), error, p_value),
            )
            found[item] += (difference,)
    return found


def _mantel_haenszel(
    a: Floats, b: Floats, c: Floats, d: Floats, parts: Floats
) -> Iterator[tuple[int, float, float, float]]:
    """Strata × items: the reference's right and wrong answers, then the other group's.

    Part marks count as that share of a right answer. They vary less than right and wrong would, by
    `parts`, Σ share (1 − share). With that taken off, the test is Mantel's (1963).
    """
    n = np.maximum(a + b + c + d, 2)
    pairs = (a + b) * (c + d) / (n**2 * (n - 1))
    if_whole = (pairs * (a + c) * (b + d)).sum(axis=0)
    variance = if_whole - (pairs * n * parts).sum(axis=0)
    concordant, discordant = a * d / n, b * c / n
    for item in np.flatnonzero(variance > 1e-9):
        narrowing = variance[item] / if_whole[item]
        r, s, share = concordant[:, item], discordant[:, item], (a + d)[:, item] / n[:, item]
        statistic = max(abs(r.sum() - s.sum()) - 0.5 * narrowing, 0) ** 2 / variance[item]
        if not (r.any() and s.any()):
            # One group never beat the other: half an answer each way keeps the ratio finite.
            r, s, share = np.append(r, 0.5), np.append(s, 0.5), np.append(share, 0.5)
        # The variance of the log odds ratio, by Robins, Breslow & Greenland (1986).
        both = r / r.sum() + s / s.sum()
        spread = both @ (share / r.sum() + (1 - share) / s.sum()) / 2
        yield (
            int(item),
            _DELTA * np.log(r.sum() / s.sum()),
            -_DELTA * np.sqrt(spread * narrowing),
            chdtrc(1, statistic),
        )


def _ets_class(size: float, error: float, p_value: float) -> Literal["A", "B", "C"]:
    if size < 1 or p_value >= 0.05:
        return "A"
    return "C" if size >= 1.5 and (size - 1) / error > 1.645 else "B"


def unfairness(differences: Sequence[GroupDifference]) -> Iterator[Flag]:
    for difference in differences:
        if difference.ets_class == "C":
            yield Flag(
                code="dif",
                message=(
                    f"Much {'harder' if difference.delta < 0 else 'easier'} for the group "
                    f"'{difference.group}' than for equally able people in "
                    f"'{difference.reference}' (ETS class C). Check its wording for bias."
                ),
            )
