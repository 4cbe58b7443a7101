"""Examinees' true levels: from a `level` column, or from cut scores on the total."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from cutline.engine.arrays import Floats, Ints
from cutline.engine.calibration.curves import latent_curves
from cutline.engine.calibration.cut_scores import (
    FullMarks,
    describe_totals,
    each_cut_score,
    marks_needed,
)
from cutline.engine.calibration.posterior import ABILITY, Sheets, normal_weights
from cutline.engine.responses import Responses
from cutline.errors import InvalidInput
from cutline.marks import Marks

UNKNOWN = -1
MOST_LEVELS = 20
_LIKELY, _PLAINLY = 1.645, 2.33  # in standard errors

_DEFAULT_NAMES = {
    2: ("fail", "pass"),
    3: ("basic", "proficient", "advanced"),
    4: ("below basic", "basic", "proficient", "advanced"),
}


@dataclass(frozen=True)
class TrueLevels:
    names: tuple[str, ...]  # lowest first
    index: Ints  # each examinee's place in `names`, or UNKNOWN
    source: str  # in words, for appeals
    totals: tuple[Marks, ...] | None = None  # the marks needed, where cut scores gave the levels

    @property
    def counts(self) -> Ints:
        return np.bincount(self.index[self.index != UNKNOWN], minlength=len(self.names))


def read_level_names(text: str) -> list[str]:
    """Names typed one on each line, or with commas between."""
    names = text.splitlines() if "\n" in text.strip() else re.split("[,;،]", text)
    return [name.strip() for name in names if name.strip()]


def level_names(count: int, names: Sequence[str] | None = None) -> tuple[str, ...]:
    """Check the names given for `count` levels, or make some."""
    if not 2 <= count <= MOST_LEVELS:
        raise InvalidInput(f"There must be from 2 to {MOST_LEVELS} levels, not {count}.")
    if not names:
        return _DEFAULT_NAMES.get(count) or tuple(f"level {n + 1}" for n in range(count))
    cleaned = tuple(name.strip() for name in names)
    if len(cleaned) != count:
        raise InvalidInput(
            f"The cut scores make {count} levels, but {len(cleaned)} are named "
            f"({', '.join(cleaned)}). Name one more level than there are cut scores."
        )
    if len({name.casefold() for name in cleaned if name}) != count:
        raise InvalidInput(f"Each level needs a name of its own, unlike {', '.join(cleaned)}.")
    return cleaned


def full_totals(sheets: Sheets) -> Floats:
    """Each total, with the items that were not given counted at the person's expected score."""
    worth = sheets.steps.worth
    totals: Floats = np.concatenate([(own.share * worth).sum(axis=1) for _, own in sheets.parts()])
    if (sheets.lengths == len(worth)).all():
        return totals
    p = latent_curves(sheets)
    posterior, shares = sheets.posterior(p, normal_weights(ABILITY)), sheets.steps.mean_share(p)
    for rows, own in sheets.parts():
        totals[rows] += ((1 - own.asked) * (posterior[rows] @ shares.T) * worth).sum(axis=1)
    return totals


def true_levels(
    responses: Responses,
    names: Sequence[str] | None = None,
    cut_scores: Sequence[str | float] | None = None,
) -> TrueLevels | None:
    """Levels from the file's own column or, where it has none, from cut scores; else None.

    Where only some examinees have a level and there are cut scores, those place the others.
    """
    written = [(level or "").strip() for level in responses.levels or ()]
    sheets = Sheets(responses.scores, responses.marks)
    if not any(written):
        return _from_cut_scores(sheets, names, cut_scores) if cut_scores else None
    ordered = level_names(len(names), names) if names else _ordered_names(written, sheets)
    index = _places(written, ordered, responses.examinees)
    if cut_scores and (index == UNKNOWN).any():
        scored = _from_cut_scores(sheets, ordered, cut_scores)
        source = f"the pilot's level column and, where that is empty, {scored.source}"
        return TrueLevels(ordered, np.where(index == UNKNOWN, scored.index, index), source)
    return TrueLevels(ordered, index, "the pilot's level column")


def _from_cut_scores(
    sheets: Sheets, names: Sequence[str] | None, cut_scores: Sequence[str | float]
) -> TrueLevels:
    full = sheets.steps.full
    totals, sheet = marks_needed(cut_scores, full), _subset(sheets, cut_scores)
    if sheet:
        own = marks_needed(cut_scores, sheet)
        totals = tuple(marks * full.out_of / sheet.out_of for marks in own)
        totals = totals if full.in_marks else tuple(map(full.reaching, totals))
    index = np.searchsorted(full.dividing(totals), full_totals(sheets), side="right")
    index[~sheets.asked.any(axis=1)] = UNKNOWN
    source = describe_totals(totals, full)
    if sheet:
        source += f", the same share as {describe_totals(own, sheet)} on a sheet"
    return TrueLevels(level_names(len(totals) + 1, names), index, source, totals)


def _subset(sheets: Sheets, cut_scores: Sequence[str | float]) -> FullMarks | None:
    """What a sheet is out of, where people sat sets of one length and a total is one on those."""
    lengths = sheets.asked.sum(axis=1)
    is_whole = lengths == lengths.max()
    if (
        is_whole.sum() <= np.count_nonzero(lengths) / 2
        or lengths.max() == sheets.asked.any(axis=0).sum()
    ):
        return None
    full = sheets.steps.full
    worth = float((sheets.asked[is_whole] @ sheets.steps.worth).mean())
    out_of = round(worth / full.tick) * full.tick
    cuts = each_cut_score(cut_scores)
    if any(cut.is_share for cut in cuts) or Fraction(cuts[-1].value) > out_of:
        return None
    return replace(full, out_of=out_of)


def _places(written: list[str], names: tuple[str, ...], examinees: tuple[str, ...]) -> Ints:
    places = {name.casefold(): place for place, name in enumerate(names)} | {"": UNKNOWN}
    for examinee, level in zip(examinees, written, strict=True):
        if level.casefold() not in places:
            raise InvalidInput(
                f"Examinee {examinee} has the level '{level}', which is not one of "
                f"{', '.join(names)}."
            )
    return np.array([places[level.casefold()] for level in written], dtype=np.intp)


def _ordered_names(written: list[str], sheets: Sheets) -> tuple[str, ...]:
    """Order the names by their examinees' scores, or refuse where the scores leave doubt."""
    spellings = {level.casefold(): level for level in reversed(written) if level}
    names = tuple(spellings.values())
    if not 2 <= len(names) <= MOST_LEVELS:
        raise InvalidInput(
            f"The level column must hold from 2 to {MOST_LEVELS} different levels, but it holds "
            f"{len(names)}: {', '.join(names[:5])}{' ...' if len(names) > 5 else ''}."
        )
    folded, totals = np.array([level.casefold() for level in written]), full_totals(sheets)
    members = {name: totals[folded == name.casefold()] for name in names}
    by_score = sorted(names, key=lambda name: members[name].mean())
    for order in _usual_orders(names):
        ends = {name: members[name] for name in (order[0], order[-1])}
        steps = _rises({name: members[name] for name in order})
        if next(_rises(ends))[2] > _LIKELY and all(rise > -_LIKELY for *_, rise in steps):
            return tuple(order)
    for low, high, rise in _rises({name: members[name] for name in by_score}):
        if rise <= _LIKELY:
            raise InvalidInput(
                f"The scores do not show whether '{low}' ({len(members[low])} examinees) or "
                f"'{high}' ({len(members[high])}) is the higher level. Name the levels, lowest "
                f"first (--levels {','.join(by_score)}, if that is their order)."
            )
    return tuple(by_score)


def _usual_orders(names: Sequence[str]) -> Iterator[list[str]]:
    """Orders that the names suggest. Numbers and letters may run either way: 1 can be the best."""
    for usual in _DEFAULT_NAMES.values():
        if {name.casefold() for name in names} <= set(usual):
            yield sorted(names, key=lambda name: usual.index(name.casefold()))
    if all(len(name) == 1 for name in names) or (
        len({re.sub(r"[0-9]+", "0", name, count=1) for name in names}) == 1
    ):
        counted = sorted(names, key=lambda name: (len(name), name.casefold()))
        yield from (counted, counted[::-1])


def require_rising(truth: TrueLevels, sheets: Sheets) -> None:
    """Refuse levels that were named in an order which the scores plainly contradict."""
    totals = full_totals(sheets)
    members = {name: totals[truth.index == place] for place, name in enumerate(truth.names)}
    for low, high, rise in _rises(members):
        if rise < -_PLAINLY:
            by_score = sorted(members, key=lambda name: members[name].mean())
            raise InvalidInput(
                f"Examinees at '{low}' score higher than those at '{high}'. Levels are named "
                f"lowest first: going by the scores, that is {','.join(by_score)}."
            )


def _rises(members: dict[str, Floats]) -> Iterator[tuple[str, str, float]]:
    """How far each level's mean total is above the one before, in standard errors."""
    squares = sum(group.var() * len(group) for group in members.values())
    variance = squares / max(sum(map(len, members.values())) - len(members), 1) + 1e-9
    for low, high in pairwise(members):
        error = math.sqrt(variance * (1 / len(members[low]) + 1 / len(members[high])))
        yield low, high, float(members[high].mean() - members[low].mean()) / error
