"""Each item's figures, and flags in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.analysis.abilities import LeftOut
from cutline.engine.analysis.dif import group_differences, matching_strata, unfairness
from cutline.engine.analysis.discrimination import Evidence, earlier_evidence, weigh
from cutline.engine.analysis.duplicates import answered_alike, worded_alike
from cutline.engine.analysis.findings import Flag, ItemCurvePoint, ItemFindings, OptionFigures
from cutline.engine.analysis.options import option_figures, wrong_key
from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.curves import latent_curves
from cutline.engine.calibration.levels import full_totals
from cutline.engine.calibration.posterior import ABILITY, Sheets, normal_weights
from cutline.engine.calibration.steps import Steps
from cutline.engine.calibration.views import Curves, curves_of
from cutline.engine.model.calibration import Calibration
from cutline.engine.responses import Responses

ENOUGH_ANSWERS = 20
_FLAT_BELOW, _USEFUL_FROM = 0.1, 0.2  # discrimination
_MOST_POINTS = 8


@dataclass(frozen=True)
class Content:
    """What the bank says of an item."""

    text: str = ""
    key: tuple[str, ...] = ()


def analyse_items(
    responses: Responses,
    calibration: Calibration,
    contents: Mapping[str, Content],
    anchor: Calibration | None = None,
) -> list[ItemFindings]:
    """`responses` holds the calibration's items, in its order. `anchor` is the one it updates."""
    sheets = Sheets(responses.scores, responses.marks, Steps.of_items(calibration.items))
    if calibration.kind == "pooled":
        overall = curves_of(calibration, calibration.items)
    else:  # flags must not depend on a model that takes every item to be good
        overall = Curves(ABILITY, normal_weights(ABILITY), latent_curves(sheets), sheets.steps)
    curves = _curves_against_data(responses, calibration, sheets)
    differences = (
        group_differences(sheets, matching_strata(full_totals(sheets)), responses.groups)
        if responses.groups
        else [()] * len(curves)
    )
    abilities, chances, spreads = _left_out(sheets, overall)
    duplicates = near_duplicates(responses.items, contents, answered_alike(sheets, chances))
    earlier, findings = earlier_evidence(anchor), []
    for index, name in enumerate(responses.items):
        given, right, ability = sheets.people[index], sheets.shares_on(index), abilities[index]
        options = _options(responses, index, contents.get(name, Content()).key, given, ability)
        weighed = weigh(right, ability, spreads[index], earlier.get(name, Evidence()))
        new, known = weighed or (Evidence(), Evidence())
        evidence = new + known if weighed else None
        key_flag = wrong_key(
            options, len(right), trusted=known.worth > new.worth and known.value > 0
        )
        flags = [key_flag] if key_flag else list(quality(right, evidence))
        findings.append(
            ItemFindings(
                item=name,
                answers=len(right),
                share_right=right.mean() if len(right) else None,
                discrimination=evidence.value if evidence else None,
                curve=curves[index],
                options=options,
                dif=differences[index],
                flags=(*flags, *duplicates[index], *unfairness(differences[index])),
                withheld=any(flag.code in ("wrong_key", "backwards") for flag in flags),
            )
        )
    return findings


def _left_out(sheets: Sheets, curves: Curves) -> tuple[list[Floats], list[Floats], Floats]:
    others = LeftOut(sheets, curves)
    return others.ability, others.chance, others.spreads()


def _options(
    responses: Responses, index: int, key: Sequence[str], given: Ints, ability: Floats
) -> tuple[OptionFigures, ...]:
    if responses.choices is None or responses.options is None or not len(given):
        return ()
    choices = responses.choices[given, index]
    right = responses.scores[given, index] == len(responses.outcomes[index]) - 1
    return option_figures(
        responses.options[index], key, choices.astype(np.intp), right.astype(float), ability
    )


def quality(right: Floats, evidence: Evidence | None) -> Iterator[Flag]:
    count = len(right)
    if count < ENOUGH_ANSWERS:
        message = f"Too few answers to judge it by: {count}, where {ENOUGH_ANSWERS} are needed."
        yield Flag(code="too_few_answers", message=message)
    elif (right == 1).all():
        yield Flag(code="all_right", message="Everyone got it right, so it tells nobody apart.")
    elif not right.any():
        yield Flag(code="all_wrong", message="Everyone got it wrong. Check its key.")
    if evidence is None or count < ENOUGH_ANSWERS / 2:
        return
    at_most = evidence.value + 1.645 * evidence.error
    if at_most < 0:
        message = "Works backwards: weaker examinees do better on it than stronger. Check its key."
        yield Flag(code="backwards", message=message)
    elif evidence.value < _FLAT_BELOW and at_most < _USEFUL_FROM:
        message = "Does not discriminate: strong and weak examinees do about equally well on it."
        yield Flag(code="no_discrimination", message=message)


def near_duplicates(
    names: Sequence[str], contents: Mapping[str, Content], by_answers: Mapping[int, int]
) -> list[tuple[Flag, ...]]:
    by_words = worded_alike([contents.get(name, Content()).text for name in names])
    flags: list[tuple[Flag, ...]] = [()] * len(names)
    for index, other in {**by_answers, **by_words}.items():
        evidence = "they are worded" if index in by_words else "examinees answer them"
        message = (
            f"Near-duplicate of {names[other]}: {evidence} almost alike. "
            "Make them enemies, so that nobody is given both."
        )
        flags[index] = (Flag(code="near_duplicate", message=message),)
    return flags


def _curves_against_data(
    responses: Responses, calibration: Calibration, whole: Sheets
) -> list[tuple[ItemCurvePoint, ...]]:
    points: list[tuple[ItemCurvePoint, ...]] = [()] * len(calibration.items)
    dimensions = [item.dimension if calibration.dimensions else None for item in calibration.items]
    for dimension in set(dimensions):
        columns = [index for index, own in enumerate(dimensions) if own == dimension]
        curves = curves_of(calibration, [calibration.items[index] for index in columns])
        sheets = whole
        if len(columns) < len(points):
            marks = responses.marks and [responses.marks[index] for index in columns]
            sheets = Sheets(responses.scores[:, columns], marks, curves.steps)
        others = LeftOut(sheets, curves)
        for place, index in enumerate(columns):
            points[index] = _points(sheets, others, place)
    return points


def _points(sheets: Sheets, others: LeftOut, item: int) -> tuple[ItemCurvePoint, ...]:
    if not len(sheets.people[item]):
        return ()
    # Rounded, or noise in the last digit would sort people of equal ability by their own answer.
    ability = others.ability[item].round(6)
    count = min(max(len(ability) // 20, 2), _MOST_POINTS)
    edges = np.sort(ability)[np.arange(1, count) * len(ability) // count]
    _, band, sizes = np.unique(
        np.searchsorted(edges, ability, "right"), return_inverse=True, return_counts=True
    )
    means = [
        (np.bincount(band, values) / sizes).round(4).tolist()
        for values in (ability, sheets.shares_on(item), others.chance[item])
    ]
    return tuple(
        ItemCurvePoint(examinees=size, ability=at, observed=observed, expected=expected)
        for size, at, observed, expected in zip(sizes.tolist(), *means, strict=True)
    )
