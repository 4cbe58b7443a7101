"""How each level's probability, or each decision's loss, would split over a testlet's outcomes.

A testlet's outcome z is its sum score on each axis. For table row r (see `model/posterior.py`),

    split[z, r] = Σ_g π[g] f_r[g] P(z | g) / Σ_g π[g] f_r[g]

which for a level is P(z | that level, the answers so far). Selection rules are functions of these.

Trick "single precision": the sums run in double precision, and the splits are then rounded to
single. The rules' logarithms take half the time, and the rounding hides the last bits, in which a
matrix product differs from one size of batch to another.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.arrays import TINY, Floats, Ints, chunks
from cutline.engine.model.posterior import Belief, Model, Table
from cutline.engine.model.sum_scores import score_distribution
from cutline.engine.model.testlets import Testlets

# From totals (examinees × table rows) and splits (outcomes × examinees × table rows × testlets),
# which it may overwrite, to each testlet's worth (examinees × testlets).
Rule = Callable[[Floats, Floats], Floats]

LEAST_SPLIT, ZERO, ENDLESS = np.float32(1e-7), np.float32(0), np.float32(np.inf)


@dataclass(frozen=True, eq=False)
class _OnOneAxis:
    """Testlets of one size and one highest sum that each lie on one axis."""

    testlets: Ints
    size: int
    outcomes: int
    chances: Floats  # points × (scores above zero × testlets): P(z | point)
    spans: dict[Table, list[slice]]  # for each table row: the points at which it can have mass

    def split(self, masses: Floats, table: Table) -> Floats:
        """A matrix product serves the whole bank. `masses` is examinees × table rows × points.

        Trick "own points": a level on a scale has no mass beyond its cuts, so those are left out.
        """
        count, rows, _ = masses.shape
        splits = np.empty((self.outcomes, count, rows, len(self.testlets)), np.float32)
        for row, span in enumerate(self.spans[table]):
            product = masses[:, row, span].dot(self.chances[span])  # examinees × (scores testlets)
            splits[1:, :, row] = product.reshape(count, self.outcomes - 1, -1).swapaxes(0, 1)
        # A score of zero takes what the others leave.
        np.subtract(1, splits[1] if len(splits) == 2 else splits[1:].sum(axis=0), out=splits[0])
        return splits


@dataclass(frozen=True, eq=False)
class _AcrossAxes:
    """Testlets that have the same items and highest sum on each of a grid's axes, and span several.

    Trick "basis curves": P(score | cell) is smooth, so it is a mix of a few basis curves. The grid
    is summed once against those, to a small `core`, and each testlet then needs only its mix.
    """

    testlets: Ints
    size: int
    outcomes: int
    coordinates: tuple[Floats, ...]  # for each axis: testlets × scores × basis curves

    def split(self, core: Floats, _table: Table) -> Floats:
        """`core` is examinees × table rows × each axis's basis curves."""
        # One examinee at a time keeps this in cache, and single precision the same in any batch.
        return np.stack([self._split_one(own) for own in core.astype(np.float32)], axis=1)

    def _split_one(self, core: Floats) -> Floats:
        """Outcomes × table rows × testlets. Each product trades an axis's basis for its scores."""
        *others, last = self.coordinates
        count, curves = len(self.testlets), last.shape[2]
        # (Testlets × the last axis's scores) × (table rows × the other bases).
        summed = last.reshape(-1, curves) @ core.reshape(-1, curves).T
        for own in others[::-1]:
            summed = own @ summed.reshape(count, -1, own.shape[2]).swapaxes(1, 2)
        return summed.reshape(count, -1, len(core)).transpose(1, 2, 0)


@dataclass(frozen=True, eq=False)
class Predictor:
    width: int  # the number of testlets
    simple: tuple[_OnOneAxis, ...]
    spanning: tuple[_AcrossAxes, ...]
    bases: tuple[Floats, ...]  # for each axis: basis curves × cells

    def score(self, belief: Belief, table: Table, rule: Rule) -> Floats:
        """Examinees × testlets: each one's worth per item, as `rule` has it."""
        masses = belief.stakes(table)
        totals = masses[:, :, belief.model.axes[0]].sum(axis=2) + TINY
        masses /= totals[:, :, None]
        # In a level table a level is one node, so how it splits is the same for everyone.
        model = belief.model
        shared = table == "levels" and not (model.abilities.size or model.counts_marks)
        scores = np.empty((len(masses), self.width), np.float32)
        for block in self.simple:
            source = np.eye(masses.shape[1])[None] if shared else masses
            _score_block(block, source, table, totals, rule, scores)
        if self.spanning:
            core = belief.joint(table, self.bases)
            core /= totals.reshape(*totals.shape, *[1] * len(self.bases))
            for spanning in self.spanning:
                _score_block(spanning, core, table, totals, rule, scores)
        return scores.clip(ZERO, ENDLESS, out=scores)


def _score_block(
    block: _OnOneAxis | _AcrossAxes,
    source: Floats,
    table: Table,
    totals: Floats,
    rule: Rule,
    scores: Floats,
) -> None:
    """Fill the block's columns of `scores`. A `source` of one row serves every examinee."""
    alone = len(block.testlets) == scores.shape[1]
    shared = len(source) == 1
    each = 4 * block.outcomes * len(block.testlets) * (1 if shared else totals.shape[1])
    for rows in chunks(len(totals), each):
        splits = block.split(source if shared else source[rows], table)
        worth = rule(totals[rows], splits.clip(LEAST_SPLIT, ENDLESS, out=splits))
        if alone:
            scores[rows] = worth
        else:
            scores[rows, block.testlets] = worth / block.size


def build_predictor(model: Model, testlets: Testlets) -> Predictor:
    """Group testlets by shape: their items and highest sum, on each axis if they span several."""
    members = np.where(testlets.present, testlets.members, -1)
    on_axis = model.axis_of[members][:, :, None] == np.arange(len(model.axes))
    counts, tops = on_axis.sum(axis=1), (on_axis * model.top[members][:, :, None]).sum(axis=1)
    by_shape: dict[tuple[tuple[int, ...], ...], list[int]] = defaultdict(list)
    for testlet, (count, top) in enumerate(zip(counts.tolist(), tops.tolist(), strict=True)):
        if sum(count) == max(count):
            count, top = [max(*count, 1)], [max(*top, 1)]
        by_shape[tuple(count), tuple(top)].append(testlet)
    simple = tuple(
        _on_one_axis(model, np.array(own), members[own, : count[0]])
        for (count, _), own in by_shape.items()
        if len(count) == 1
    )
    by_axis = {
        shape: _by_axis(model, members[own], shape[0])
        for shape, own in by_shape.items()
        if len(shape[0]) > 1
    }
    bases = tuple(_basis(curves) for curves in zip(*by_axis.values(), strict=True))
    spanning = tuple(
        _AcrossAxes(
            np.array(by_shape[shape]),
            sum(shape[0]),
            sum(shape[1]) + 1,
            tuple((own @ b.T).astype(np.float32) for own, b in zip(curves, bases, strict=True)),
        )
        for shape, curves in by_axis.items()
    )
    return Predictor(len(members), simple, spanning, bases)


def _on_one_axis(model: Model, testlets: Ints, members: Ints) -> _OnOneAxis:
    above_zero = model.outcome_curves(members)[:, 1:]  # testlets × scores × points
    chances = np.ascontiguousarray(above_zero.transpose(2, 1, 0).reshape(above_zero.shape[2], -1))
    spans = {table: [_span(model, row) for row in rows] for table, rows in model.tables.items()}
    return _OnOneAxis(testlets, members.shape[1], above_zero.shape[1] + 1, chances, spans)


def _span(model: Model, row: Floats) -> slice:
    if model.counts_marks or len(model.axes) > 1 or not row.any():
        return slice(None)
    points = np.flatnonzero(row)
    return slice(int(points[0]), int(points[-1]) + 1)


def _by_axis(model: Model, members: Ints, counts: tuple[int, ...]) -> list[Floats]:
    """For each axis, P(sum on that axis | cell): testlets × sums × cells."""
    distributions = []
    for number, (axis, count) in enumerate(zip(model.axes, counts, strict=True)):
        own = members[model.axis_of[members] == number].reshape(len(members), count)
        sums = score_distribution(model.chances[own][..., axis])
        distributions.append(sums[:, : model.top[own[0]].sum() + 1])
    return distributions


def _basis(distributions: Sequence[Floats]) -> Floats:
    """The few orthonormal curves (curves × cells) that reproduce all of these, by their SVD."""
    curves = np.vstack([each.reshape(-1, each.shape[2]) for each in distributions])
    _, strengths, basis = np.linalg.svd(curves, full_matrices=False)
    return basis.compress(strengths > 1e-4 * strengths[0], axis=0)
