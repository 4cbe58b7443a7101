"""Examinees' abilities with one item left out, so that no item is judged against itself."""

import numpy as np

from cutline.engine.arrays import Floats, Ints, chunks
from cutline.engine.calibration.posterior import Sheets
from cutline.engine.calibration.views import Curves

_CELLS_AT_ONCE = 200_000


class LeftOut:
    """What each person's other answers say. The lists have an array for each item's `people`."""

    def __init__(self, sheets: Sheets, curves: Curves) -> None:
        p = np.clip(curves.p, 1e-6, 1 - 1e-6)
        self._sheets, self._nodes = sheets, curves.ability
        self._posterior = sheets.posterior(p, curves.prior)
        # Items × outcomes × nodes: the weights that take an answer out of a posterior.
        self._without = 1 / np.maximum(curves.steps.ending(curves.steps.reaching(p)), 1e-12)
        self.ability: list[Floats] = []
        self.chance: list[Floats] = []  # the expected share of the item's marks
        for item, share in enumerate(curves.steps.mean_share(p)):
            people = sheets.people[item]
            ability, chance = self._means(item, sheets.outcome[people, item], [self._nodes, share])
            self.ability.append(ability)
            self.chance.append(chance)

    def spreads(self) -> Floats:
        """For each item, the sd of everyone's ability. Those not given it count as wrong on it."""
        people, count = self._sheets.people, len(self._posterior)
        items = [item for item, own in enumerate(people) if len(own)]
        without, sums = self._without[items, 0].T, np.zeros((2, len(people)))
        weighted, size = without * self._nodes[:, None], _CELLS_AT_ONCE // (len(items) + 1) + 1
        for first in range(0, count, size):
            some = self._posterior[first : first + size]
            ability = some @ weighted
            ability /= some @ without
            sums[:, items] += ability.sum(axis=0), np.einsum("ni,ni->i", ability, ability)
        for item in items:
            (as_wrong,) = self._means(item, np.zeros(len(people[item]), int), [self._nodes])
            own = self.ability[item]
            sums[:, item] += own.sum() - as_wrong.sum(), own @ own - as_wrong @ as_wrong
        mean, square = sums / count
        return np.sqrt(np.maximum(square - mean**2, 0))  # type: ignore[no-any-return]

    def _means(self, item: int, outcomes: Ints, values: list[Floats]) -> Floats:
        """Values × the item's people: their means over the nodes, without these outcomes."""
        by_node = np.array([*values, np.ones(len(self._nodes))])
        weights = (by_node[:, None] * self._without[item]).reshape(-1, len(self._nodes))
        people, sums = self._sheets.people[item], np.empty((len(weights), len(outcomes)))
        for rows in chunks(len(people), self._posterior[:1].nbytes):
            sums[:, rows] = weights @ self._posterior.take(people[rows], axis=0).T
        own = sums.reshape(len(by_node), self._without.shape[1], len(people))
        own = own[:, outcomes, np.arange(len(people))]
        return own[:-1] / own[-1]  # type: ignore[no-any-return]


def correlation(picked: Floats, ability: Floats) -> float | None:
    """None where either does not vary."""
    if len(picked) < 3 or picked.std() == 0 or ability.std() < 1e-6:
        return None
    return float(np.mean((picked - picked.mean()) * ability) / (picked.std() * ability.std()))
