"""The two ways to hold ability nodes, and the posterior over each.

With w the prior and ℓ the likelihood of the answers, the posterior at node g is
π[g] = w[g] ℓ[g] / Σ w ℓ. Every rule needs sums of the form Σ_g π[g] f[g], where f is a level's
share in the node or a decision's loss there. So a model holds *tables* whose rows are w · f, and
a `Belief` sums them against ℓ.

A dense model has one axis: all its nodes. A grid has one axis for each dimension, and each item
lies on one of them, so ℓ is a product of one factor for each axis. Trick "summing out axes": sums
over a grid take one axis at a time, and nothing of size items × nodes is ever built.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from cutline.engine.arrays import Floats, Ints, Keys, Rows, chunks
from cutline.engine.model.sum_scores import score_distribution
from cutline.engine.state import State

Table = Literal["levels", "losses"]
LEAST_LOG_LIKELIHOOD = -200.0  # three axes' product stays above the smallest float


@dataclass(frozen=True, eq=False)
class Model(ABC):
    needs_scores: ClassVar[bool] = False  # whether `State.scores` is kept
    counts_marks: ClassVar[bool] = False  # whether the level depends on the marks themselves

    prior: Floats  # nodes, or cells × cells (× cells) on a grid
    # Rows × the prior's shape. "levels": the prior × each level's share. "losses": the prior ×
    # each decision's loss, and last the prior itself.
    tables: dict[Table, Floats]
    # (Items + 1) × scores above 0 × points: the chance of each, and 0 off the item's own axis. The
    # last item, which -1 indexes, is an absent one that always scores 0. It pads short plans.
    chances: Floats
    curves: Floats  # (items + 1) × points: the mean share of the item's marks
    top: Ints  # items + 1: the score of full marks
    evidence: Floats  # outcome rows × points: each outcome's log-likelihood
    axes: tuple[slice, ...]  # each one's points
    axis_of: Ints  # for each item, and -1 for the absent one
    abilities: Floats  # points × dimensions; none for a level table
    edges: tuple[Floats, ...]  # each dimension's cells, where there is a scale

    @cached_property
    def least_losses(self) -> Floats:
        """The prior × the loss of the best decision at each node."""
        return self.tables["losses"][:-1].min(axis=0)  # type: ignore[no-any-return]

    @abstractmethod
    def believe(self, state: State) -> "Belief": ...

    def settle(self, state: State, belief: "Belief") -> "Posterior":
        """The posterior on which a result rests."""
        return belief

    def outcome_curves(self, items: Ints) -> Floats:
        """P(sum score | point) for sets of items (sets × size), as sets × sum scores × points."""
        tops = self.top[items]
        sums = score_distribution(self.chances[items, : max(tops.max(initial=0), 1)])
        return sums[:, : max(tops.sum(axis=1).max(), 1) + 1]


class Posterior(ABC):
    """What the answers of a batch of examinees say about each."""

    @abstractmethod
    def totals(self, table: Table) -> Floats:
        """Σ_g π[g] f[g], as examinees × table rows: level probabilities, or expected losses."""

    @abstractmethod
    def marginal(self, dimension: int) -> Floats:
        """Examinees × cells: the probability of each of a dimension's cells."""


class Belief(Posterior):
    """Posteriors on the model's own nodes, where future answers can be weighed."""

    def __init__(self, model: Model, likelihood: Floats) -> None:
        self.model = model
        self.likelihood = likelihood  # examinees × points, scaled so that Σ w ℓ = 1

    def of(self, rows: Rows) -> "Belief":
        return type(self)(self.model, self.likelihood[rows])

    @abstractmethod
    def masses(self, table: Table) -> Floats:
        """Examinees × table rows × points: the totals, split over the points of each axis."""

    @abstractmethod
    def joint(self, table: Table, factors: Sequence[Floats]) -> Floats:
        """Σ_g π[g] f[g] A[a, g₁] B[b, g₂] …, as examinees × table rows × a × b ….

        Each axis has one factor, of shape (examinees ×) any number of rows × that axis's points.
        """

    def stakes(self, table: Table) -> Floats:
        """What `Model.outcome_curves` are summed against, to split the totals over outcomes."""
        return self.masses(table)

    def after(self, table: Table, items: Ints, factors: Sequence[Floats]) -> Floats:
        """`joint`, where the factors are the chances of each sum score on these further items."""
        return self.joint(table, factors)

    def narrowed(self, keys: Keys) -> Keys:
        """Sort keys (examinees × testlets), with 0 for any testlet that is of no use now."""
        return keys

    def unavoidable_loss(self) -> Floats:
        """For each examinee, an expected loss that no number of answers could go below."""
        return np.zeros(len(self.likelihood))


class DenseModel(Model):
    def believe(self, state: State) -> Belief:
        likelihood = relative_likelihood(state.evidence)
        likelihood /= likelihood.dot(self.prior)[:, None]
        return DenseBelief(self, likelihood)


class GridModel(Model):
    def believe(self, state: State) -> Belief:
        evidence = state.evidence
        # Examinees × axes × cells.
        by_axis = relative_likelihood(evidence.reshape(len(evidence), len(self.axes), -1))
        mass = _sum_out(self.prior[None], [by_axis[:, axis] for axis in range(len(self.axes))])
        by_axis[:, 0] /= mass  # scaling one factor scales the product
        return _GridBelief(self, by_axis.reshape(evidence.shape))


class DenseBelief(Belief):
    def totals(self, table: Table) -> Floats:
        return self.likelihood.dot(self.model.tables[table].T)  # type: ignore[no-any-return]

    def masses(self, table: Table) -> Floats:
        return self.likelihood[:, None] * self.model.tables[table]

    def joint(self, table: Table, factors: Sequence[Floats]) -> Floats:
        (factor,) = factors
        return self.masses(table).astype(factor.dtype, copy=False) @ factor.swapaxes(-1, -2)

    def unavoidable_loss(self) -> Floats:
        """Σ_g π[g] min_k L[k, g]: the loss even if the node were known."""
        return self.likelihood.dot(self.model.least_losses)  # type: ignore[no-any-return]

    def marginal(self, dimension: int) -> Floats:
        edges, abilities = self.model.edges[dimension], self.model.abilities[:, dimension]
        return cell_masses(edges, abilities, self.likelihood * self.model.prior)


class _GridBelief(Belief):
    """In the shapes below, n is examinees, r table rows, and x, y and z the axes' cells."""

    def _by_axis(self) -> list[Floats]:
        return [self.likelihood[:, axis] for axis in self.model.axes]

    def totals(self, table: Table) -> Floats:
        return _sum_out(self.model.tables[table], self._by_axis())

    def masses(self, table: Table) -> Floats:
        """For each axis, sum out the others. Only two products touch the whole grid."""
        values, likelihoods = self.model.tables[table], self._by_axis()
        count, (rows, cells) = len(self.likelihood), values.shape[:2]
        without_last = likelihoods[-1] @ values.reshape(-1, cells).T
        without_last = without_last.reshape(count, *values.shape[:-1])  # n r x (y)
        without_first = (likelihoods[0] @ values.reshape(rows, cells, -1)).swapaxes(0, 1)
        if len(likelihoods) == 2:
            sums = [without_last, without_first]  # n r x, n r y
        else:
            without_first = without_first.reshape(count, rows, cells, cells)  # n r y z
            on_x, on_y = likelihoods[0][:, None, None], likelihoods[1][:, None, None]
            sums = [
                (on_y @ without_last.swapaxes(2, 3))[:, :, 0],  # n r x
                (on_x @ without_last)[:, :, 0],  # n r y
                (on_y @ without_first)[:, :, 0],  # n r z
            ]
        return np.concatenate(sums, axis=2) * self.likelihood[:, None]

    def joint(self, table: Table, factors: Sequence[Floats]) -> Floats:
        """From the last axis to the first, each product trades an axis for its factor's rows."""
        values = self.model.tables[table]
        cells = values.shape[-1]
        weighted = [f * own[:, None] for f, own in zip(factors, self._by_axis(), strict=True)]
        sizes = [factor.shape[1] for factor in weighted]  # a, b, c
        joint = np.empty((len(self.likelihood), len(values), *sizes))
        for rows in chunks(len(joint), 2 * sizes[-1] * values.size // cells):
            last = weighted[-1][rows]
            summed = last.reshape(-1, cells) @ values.reshape(-1, cells).T  # (n c) (r x y)
            for factor in weighted[-2::-1]:  # n b (c r x), then n a (b c r)
                summed = factor[rows] @ summed.reshape(len(last), -1, cells).swapaxes(1, 2)
            by_table = summed.reshape(len(last), -1, len(values)).swapaxes(1, 2)  # n r (a b c)
            joint[rows] = by_table.reshape(len(last), len(values), *sizes)
        return joint

    def marginal(self, dimension: int) -> Floats:
        return self.masses("levels")[:, :, self.model.axes[dimension]].sum(axis=1)  # type: ignore[no-any-return]


def cell_masses(edges: Floats, abilities: Floats, weights: Floats) -> Floats:
    """Gather `weights` (examinees × nodes) by the cell that holds each node's ability."""
    cells = np.searchsorted(edges[1:-1], abilities, side="right")
    return np.array([np.bincount(cells, row, len(edges) - 1) for row in weights])


def relative_likelihood(log_likelihood: Floats) -> Floats:
    """exp(log ℓ − its largest value along the last axis), which no length of test underflows."""
    logs: Floats = log_likelihood - log_likelihood.max(axis=-1, keepdims=True)
    np.maximum(logs, LEAST_LOG_LIKELIHOOD, out=logs)
    return np.exp(logs, out=logs)


def _sum_out(values: Floats, likelihoods: Sequence[Floats]) -> Floats:
    """Σ_xyz values[r, x, y, z] ℓ₁[n, x] ℓ₂[n, y] ℓ₃[n, z], as n × r. The last axis goes first."""
    count, cells = likelihoods[0].shape
    summed = likelihoods[-1] @ values.reshape(-1, cells).T  # n (r x y)
    for likelihood in likelihoods[-2::-1]:
        summed = (summed.reshape(count, -1, cells) @ likelihood[:, :, None])[:, :, 0]
    return summed
