"""How each item worked in a cohort, by the same measures and flags as in a calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.analysis.abilities import LeftOut, correlation
from cutline.engine.analysis.dif import group_differences, matching_strata
from cutline.engine.analysis.discrimination import Evidence, weigh
from cutline.engine.analysis.findings import Flag, GroupDifference
from cutline.engine.analysis.items import ENOUGH_ANSWERS, quality
from cutline.engine.arrays import Floats, Ints
from cutline.engine.reporting.answers import Answers
from cutline.engine.reporting.estimates import Estimates


@dataclass(frozen=True)
class ItemResult:
    discrimination: float | None = None
    flags: tuple[Flag, ...] = ()


def against_the_rest(answers: Answers) -> list[ItemResult]:
    """Each item's correlation with the share of the marks on the rest of the paper."""
    totals = answers.by_person(answers.mark)
    out_of = answers.by_person(answers.worth[answers.item])
    found = []
    for worth, own in zip(answers.worth, _of_each_item(answers), strict=True):
        mark, person = answers.mark[own], answers.person[own]
        rest = (totals[person] - mark) / np.maximum(out_of[person] - worth, 1e-9)
        value = correlation(mark, rest)
        found.append(_result(mark / worth, None if value is None else Evidence(value, len(own))))
    return found


def against_ability(answers: Answers, scored: Answers, estimates: Estimates) -> list[ItemResult]:
    """With the ability that the other answers show, as if everyone had been given the item.

    The estimates rest on the `scored` answers alone, so the others need no leaving out.
    """
    curves, counts = estimates.curves, np.isin(np.arange(len(answers.worths)), scored.item)
    overall = estimates.posterior @ curves.ability
    ability, first = overall[answers.person], 0
    for sheets in scored.sheets_in_parts(curves.steps):
        left_out = sheets.table(LeftOut(sheets, curves).ability)
        own: Ints = np.arange(*np.searchsorted(answers.person, (first, first + left_out.shape[0])))
        own = own[counts[answers.item[own]]]
        ability[own] = left_out[answers.person[own] - first, answers.item[own]]
        first += left_out.shape[0]
    found, spread = [], float(overall.std())
    for worth, own in zip(answers.worth, _of_each_item(answers), strict=True):
        right = answers.mark[own] / worth
        weighed = weigh(right, ability[own], spread, Evidence())
        found.append(_result(right, weighed[0] + weighed[1] if weighed else None))
    return found


def _of_each_item(answers: Answers) -> Iterator[Ints]:
    ends = answers.by_item().cumsum()[:-1].astype(int)
    return iter(np.split(np.argsort(answers.item, kind="stable"), ends))


def _result(right: Floats, evidence: Evidence | None) -> ItemResult:
    if len(right) < ENOUGH_ANSWERS:
        return ItemResult()
    return ItemResult(evidence.value if evidence else None, tuple(quality(right, evidence)))


def between_groups(
    answers: Answers, scores: Floats, groups: Sequence[str | None]
) -> list[tuple[GroupDifference, ...]]:
    """For each item, every group against the largest, among people of like `scores`."""
    return group_differences(answers.sheets(), matching_strata(scores), groups)
