"""A pass mark in percent, for an adaptive exam whose items have curves along an ability."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from cutline.engine import Calibration, Design, ItemParameters
from cutline.engine.calibration.boundaries import cuts_by_total, shares_by_total
from cutline.engine.calibration.cut_scores import (
    FullMarks,
    describe_totals,
    each_cut_score,
    marks_needed,
)
from cutline.engine.calibration.levels import level_names
from cutline.engine.calibration.pilot import pass_mark
from cutline.engine.calibration.pooled import node_fields
from cutline.engine.calibration.steps import Steps
from cutline.engine.calibration.views import curves_of, step_chances
from cutline.engine.design.keys import unsupported
from cutline.engine.model.calibration import PassMark

ABILITY = np.linspace(-6.0, 6.0, 241)


def with_pass_mark(
    calibration: Calibration, cut_scores: Sequence[float | str], design: Design | None
) -> Calibration:
    """Set the pass mark on the whole bank's total, and cut at the ability that matches it.

    With several dimensions, each is cut on its own items, and no one total decides.
    """
    if not cut_scores:
        return calibration
    if calibration.kind == "level_table":
        raise unsupported(
            "This calibration already holds its levels. Leave out the cut scores, or calibrate "
            "again with them."
        )
    if design and design.ability.cuts:
        raise unsupported("Give the pass mark once: as cut scores, or as `ability.cuts`.")
    if calibration.kind == "pooled":
        return _pooled_with(calibration, cut_scores)
    cuts: tuple[float, ...] | dict[str, float]
    if len(calibration.dimensions) > 1:
        in_use = [item for item in calibration.items if not item.withheld]
        cuts, described = _cuts_by_dimension(in_use, calibration.dimensions, cut_scores)
        mark, described = None, f"the ability that matches {described}"
    else:
        cuts, described = _cuts(calibration.items, cut_scores)
        mark = _on_the_total(calibration.items, cut_scores)
    return calibration.model_copy(
        update={
            "cuts": cuts,
            "levels": _levels(calibration, cut_scores),
            "prior": None,
            "pass_mark": mark,
            "cut_source": f"Set when publishing: {described}",
        }
    )


def is_missing(calibration: Calibration) -> bool:
    return calibration.kind == "irt" and not calibration.cuts


def who_passes(dimensions: Sequence[str], design: Design | None = None) -> str | None:
    """How several dimensions make one result, in words."""
    if len(dimensions) < 2:
        return None
    names = f"{', '.join(dimensions[:-1])} and {dimensions[-1]}"
    every = "both" if len(dimensions) == 2 else "all of"
    return {
        "conjunctive": f"A pass needs the standard in {every} {names}: strength in one does not "
        "make up for another",
        "compensatory": f"A pass needs the standard on {names} taken together",
        "disjunctive": f"A pass needs the standard in any one of {names}",
    }[(design or Design()).ability.combine]


def _levels(calibration: Calibration, cut_scores: Sequence[float | str]) -> tuple[str, ...]:
    count = len(cut_scores) + 1
    own = calibration.levels if len(calibration.levels or ()) == count else None
    return level_names(count, own)


def _pooled_with(calibration: Calibration, cut_scores: Sequence[float | str]) -> Calibration:
    """The curves stay, and each point of ability gets its chances of reaching the new totals."""
    curves = curves_of(calibration, calibration.items)
    full = curves.steps.full
    totals = marks_needed(cut_scores, full)
    shares = shares_by_total(curves.p, totals, full.out_of, curves.steps)
    return calibration.model_copy(
        update={
            **node_fields(curves.prior, shares, curves.ability),
            "levels": _levels(calibration, cut_scores),
            "pass_mark": _on_the_total(calibration.items, cut_scores),
            "cut_source": f"Set when publishing: {_in_words(totals, full)}",
        }
    )


def _in_words(totals: Sequence[Fraction], full: FullMarks) -> str:
    """A share may fall between two totals, and what is needed is the higher."""
    return describe_totals([full.reaching(each) for each in totals], full)


def _on_the_total(items: Sequence[ItemParameters], cut_scores: Sequence[float | str]) -> PassMark:
    steps = Steps.of_items(items)
    return pass_mark(marks_needed(cut_scores, steps.full), steps, tuple(i.item for i in items))


def _cuts_by_dimension(
    items: Sequence[ItemParameters], dimensions: Sequence[str], cut_scores: Sequence[float | str]
) -> tuple[dict[str, float], str]:
    first, *others = each_cut_score(cut_scores)
    if others or not first.is_share:
        raise unsupported(
            "With several dimensions, give one pass mark as a share, such as 70%. It applies to "
            "each dimension's own items."
        )
    cuts, parts = {}, []
    for name in dimensions:
        own = [item for item in items if _measures(item, name)]
        if not own:
            raise unsupported(f"No item in use measures {name}, so it can have no pass mark.")
        (cuts[name],), described = _cuts(own, cut_scores)
        parts.append(f"{described} in {name}")
    return cuts, ", and ".join(parts)


def _measures(item: ItemParameters, dimension: str) -> bool:
    return bool(item.slopes.get(dimension)) if item.slopes else item.dimension == dimension


def _cuts(
    items: Sequence[ItemParameters], cut_scores: Sequence[float | str]
) -> tuple[tuple[float, ...], str]:
    steps = Steps.of_items(items)
    totals = marks_needed(cut_scores, steps.full)
    described = _in_words(totals, steps.full)
    chances = step_chances(items, steps, ABILITY)
    cuts = cuts_by_total(ABILITY, chances, totals, steps)
    if cuts[0] <= ABILITY[0] or cuts[-1] >= ABILITY[-1]:
        low, high = steps.expected_total(chances)[[0, -1]] / steps.worth.sum()
        raise unsupported(
            f"No ability matches {described}: on these items, scores run from {low:.0%} to "
            f"{high:.0%}. Choose a pass mark between those."
        )
    return tuple(cuts.tolist()), described
