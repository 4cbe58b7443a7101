"""How the posterior would split over each testlet's outcomes: its sum scores on each axis."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.engine.arrays import Floats, Ints
from cutline.engine.models import Belief, Model, Table
from cutline.engine.testlets import Testlets

LEAST_SPLIT = np.float32(1e-7)
TINY = 1e-300


def add_item(scores: Floats, chances: Floats, count: int) -> None:
    """One step of the Lord-Wingersky recursion, on the first `count` rows of scores × points."""
    moved = scores[:, :count] * chances[:, None]
    scores[:, :count] -= moved
    scores[:, 1 : count + 1] += moved


def score_distribution(chances: Floats) -> Floats:
    """From testlets × items × points to testlets × sum scores × points."""
    testlets, items, points = chances.shape
    scores = np.zeros((testlets, items + 1, points))
    scores[:, 0] = 1
    for item in range(items):
        add_item(scores, chances[:, item], item + 1)
    return scores


@dataclass(frozen=True, eq=False)
class _OnOneAxis:
    """Testlets of one size that each lie on one axis."""

    testlets: Ints
    size: int
    chances: Floats  # points × (scores above zero × testlets)

    def split(self, masses: Floats) -> Floats:
        count, rows, points = masses.shape
        splits = np.empty((self.size + 1, count, rows, len(self.testlets)), np.float32)
        product = masses.reshape(-1, points) @ self.chances
        splits[1:] = product.reshape(count, rows, self.size, -1).transpose(2, 0, 1, 3)
        np.subtract(1, splits[1] if self.size == 1 else splits[1:].sum(axis=0), out=splits[0])
        return splits


@dataclass(frozen=True, eq=False)
class _AcrossAxes:
    """Testlets of one shape that span a grid's axes."""

    testlets: Ints
    size: int
    coordinates: tuple[Floats, ...]  # for each axis: testlets × scores × basis curves

    def split(self, core: Floats) -> Floats:
        count, rows = core.shape[:2]
        summed = core[None]
        for own in self.coordinates[::-1]:
            summed = own @ summed.reshape(len(summed), -1, own.shape[2]).swapaxes(1, 2)
        by_testlet = summed.reshape(len(self.testlets), -1, count, rows)
        return np.ascontiguousarray(by_testlet.transpose(1, 2, 3, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Splitter:
    width: int
    simple: tuple[_OnOneAxis, ...]
    spanning: tuple[_AcrossAxes, ...]
    # Score curves are smooth, so a few basis curves on each axis stand in for its many cells.
    bases: tuple[Floats, ...]

    def score(
        self, belief: Belief, table: Table, rule: Callable[[Floats, Floats], Floats]
    ) -> Floats:
        """Each testlet's worth per item, as `rule(totals, splits)` has it.

        `splits` is outcomes × examinees × the table's rows × testlets: the part of each total
        that falls on each outcome. Sums run in double precision and are then rounded to single,
        so that the size of the batch changes no ranking.
        """
        masses = belief.masses(table)
        totals = masses[:, :, belief.model.axes[0]].sum(axis=2) + TINY
        masses /= totals[:, :, None]
        parts: list[tuple[_OnOneAxis | _AcrossAxes, Floats]]
        parts = [(block, masses) for block in self.simple]
        if self.spanning:
            core = belief.joint(table, self.bases)
            core = core / totals.reshape(*totals.shape, *[1] * len(self.bases))
            parts += [(block, core) for block in self.spanning]
        scores = np.zeros((len(masses), self.width), np.float32) if len(parts) > 1 else None
        for block, source in parts:
            splits = block.split(source)
            worth = rule(totals, np.maximum(splits, LEAST_SPLIT, out=splits))
            np.maximum(worth, 0, out=worth)
            if scores is None:
                return worth
            scores[:, block.testlets] = worth / block.size
        assert scores is not None
        return scores


def build_splitter(model: Model, testlets: Testlets) -> Splitter:
    members = np.where(testlets.present, testlets.members, -1)
    counts = (model.axis_of[members][:, :, None] == np.arange(len(model.axes))).sum(axis=1)
    by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for testlet, shape in enumerate(counts.tolist()):
        spans = sum(shape) > max(shape)
        by_shape[tuple(shape) if spans else (max(*shape, 1),)].append(testlet)
    simple = tuple(
        _on_one_axis(model, np.array(own), members[own, : shape[0]])
        for shape, own in by_shape.items()
        if len(shape) == 1
    )
    by_axis = {
        shape: _by_axis(model, members[own], shape)
        for shape, own in by_shape.items()
        if len(shape) > 1
    }
    bases = tuple(_basis(curves) for curves in zip(*by_axis.values(), strict=True))
    spanning = tuple(
        _AcrossAxes(
            np.array(by_shape[shape]),
            sum(shape),
            tuple(own @ basis.T for own, basis in zip(curves, bases, strict=True)),
        )
        for shape, curves in by_axis.items()
    )
    return Splitter(len(members), simple, spanning, bases)


def _on_one_axis(model: Model, testlets: Ints, members: Ints) -> _OnOneAxis:
    above_zero = score_distribution(model.curves[members])[:, 1:]
    chances = above_zero.transpose(2, 1, 0).reshape(model.curves.shape[1], -1)
    return _OnOneAxis(testlets, members.shape[1], np.ascontiguousarray(chances))


def _by_axis(model: Model, members: Ints, shape: tuple[int, ...]) -> list[Floats]:
    distributions = []
    for number, (axis, count) in enumerate(zip(model.axes, shape, strict=True)):
        own = members[model.axis_of[members] == number].reshape(len(members), count)
        distributions.append(score_distribution(model.curves[own][:, :, axis]))
    return distributions


def _basis(distributions: Sequence[Floats]) -> Floats:
    curves = np.vstack([each.reshape(-1, each.shape[2]) for each in distributions])
    _, strengths, basis = np.linalg.svd(curves, full_matrices=False)
    return basis[strengths > 3e-5 * strengths[0]]
