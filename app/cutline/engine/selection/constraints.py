"""Which testlets may come next, and the draw among the best."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.engine.arrays import Flags, Floats, Ints, Keys, Seeds, rows_where
from cutline.engine.design.keys import Design
from cutline.engine.design.resolve_limits import check_coverage
from cutline.engine.model.calibration import Calibration
from cutline.engine.model.outcomes import ItemOutcomes
from cutline.engine.model.scale import Scale
from cutline.engine.model.testlets import NO_TOPIC, Testlets
from cutline.engine.seeded_random import Lottery, Purpose, uniform
from cutline.engine.selection.sort_keys import (
    ELIGIBLE,
    NEW_DIMENSION,
    ON_TOPIC,
    OPEN,
    UNSEEN,
    draw_among_best,
    keys_from,
)
from cutline.engine.state import State

RELAXABLE = {"max_exposure": int(ELIGIBLE), "topics": int(ON_TOPIC), "avoid": int(UNSEEN)}


@dataclass(frozen=True, eq=False)
class Constraints:
    testlets: Testlets
    top: int
    max_items: int
    in_sequence: bool
    met_by_all: Keys  # for each testlet: the constraints that it meets for everyone at the start
    capped: Ints  # the testlets under exposure control
    eligibility: Floats  # and their chances of being eligible in an attempt
    counts: Floats  # outcome rows × (1 + topics + dimensions): what each adds to `State.counts`
    topic_shares: Floats
    topics: Floats  # topics × testlets: 1 where the testlet has an item of the topic
    dimensions: Floats  # the same for dimensions, where there are several

    def met_at_start(self, seeds: Seeds, available: Flags | None, seen: Flags | None) -> Keys:
        """Examinees × testlets, from `available` and `seen`, which are examinees × items."""
        met = self.met_by_all[None].repeat(len(seeds), axis=0)
        if len(self.capped):
            met[:, self.capped] = np.where(self.eligible(seeds), *self._capped_met)
        if seen is not None and not self.in_sequence:
            met &= ~(UNSEEN * self._in_any_item(seen))
        if available is not None:
            met *= self._in_any_item(available)
        return met

    def eligible(self, seeds: Seeds) -> Flags:
        """Examinees × the capped testlets."""
        return self._lottery.won(seeds)

    @cached_property
    def _lottery(self) -> Lottery:
        return Lottery(Purpose.ELIGIBILITY, self.capped, self.eligibility)

    @cached_property
    def _capped_met(self) -> tuple[Keys, Keys]:
        """What the capped testlets meet when they are eligible, and when not."""
        return self.met_by_all[self.capped], self.met_by_all[self.capped] & ~ELIGIBLE

    def _in_any_item(self, flags: Flags) -> Flags:
        return (flags[:, self.testlets.members] & self.testlets.present).any(axis=2)  # type: ignore[return-value]

    def unasked(self, state: State) -> Flags:
        """Examinees × dimensions: those with no answer yet."""
        return state.counts[:, 1 + len(self.topics) :] == 0  # type: ignore[no-any-return]

    def rank(self, state: State, scores: Floats) -> Keys:
        """Sort keys (examinees × testlets) in place of a selection rule's scores."""
        keys = keys_from(scores, state.met)
        if not self.testlets.lone:
            keys *= self.testlets.sizes <= self.max_items - state.answered[:, None]
        return keys

    def choose(self, state: State, ranked: Keys) -> tuple[Ints, Keys]:
        """Each examinee's next testlet and its key, which is below OPEN if there is none.

        Topics and dimensions change with every answer, so they enter here and not in `rank`,
        whose keys also serve for plans of several steps.
        """
        keys = ranked
        if len(self.dimensions) and not self.in_sequence and (unasked := self.unasked(state)).any():
            keys = keys | NEW_DIMENSION * (unasked @ self.dimensions > 0)
        if not len(self.topics):
            return self._draw(state, keys)
        # A topic's deficit is share × (answers + 1) − its answers.
        asked = state.counts[:, 1 : 1 + len(self.topics)]
        deficits = self.topic_shares * (state.counts[:, :1] + 1.0) - asked
        chosen, key = self._draw(state, self._on_topic(keys, deficits))
        if np.count_nonzero(on_topic := key & ON_TOPIC) < len(key):
            rows = rows_where(on_topic == 0)
            chosen[rows], key[rows] = self._choose_again(state.of(rows), keys[rows], deficits[rows])
        return chosen, key

    def _choose_again(self, state: State, keys: Keys, deficits: Floats) -> tuple[Ints, Keys]:
        """Among the topics that have items left. Passing over another relaxes the constraint."""
        left = (keys >= OPEN).astype(np.float32) @ self.topics.T > 0
        possible = np.where(left, deficits, -np.inf)
        chosen, key = self._draw(state, self._on_topic(keys, possible))
        passed_over = deficits.max(axis=1) > possible.max(axis=1) + 1e-9
        return chosen, key & ~(ON_TOPIC * passed_over)

    def _on_topic(self, keys: Keys, deficits: Floats) -> Keys:
        """The keys, with ON_TOPIC for the topics that are furthest behind."""
        behind = deficits >= deficits.max(axis=1, keepdims=True) - 1e-9
        marked: Keys = behind.dot(self.topics).astype(bool).astype(np.uint32)
        marked *= ON_TOPIC
        marked |= keys
        return marked

    def _draw(self, state: State, keys: Keys) -> tuple[Ints, Keys]:
        draws = uniform(state.seeds, Purpose.DRAW, state.steps) if self.top > 1 else 0.0
        return draw_among_best(keys, self.top, draws)


def build_constraints(
    calibration: Calibration,
    design: Design,
    testlets: Testlets,
    outcomes: ItemOutcomes,
    scale: Scale | None,
) -> Constraints:
    items, wanted = calibration.items, design.selection.topics or {}
    # Topics are sorted, because a stored design may come back with its keys in another order.
    topics = sorted(topic for topic, share in wanted.items() if share > 0)
    shares = np.array([wanted[topic] for topic in topics])
    numbers = {topic: number for number, topic in enumerate(topics)}
    topic_of = np.array([numbers.get(item.topic or NO_TOPIC, -1) for item in items])
    in_topic = np.arange(len(topics))[:, None] == topic_of  # topics × items
    in_dimension = np.zeros((0, len(items)), bool)
    if scale is not None and len(scale.dimensions) > 1:
        in_dimension = scale.slopes.T != 0
        check_coverage(scale.dimensions, testlets.total(in_dimension * 1.0) > 0, design, testlets)
    counted_in = np.vstack([np.ones(len(items)), in_topic, in_dimension])
    met = OPEN | UNSEEN | ELIGIBLE | (np.uint32(0) if topics else ON_TOPIC)
    return Constraints(
        testlets=testlets,
        top=design.selection.top,
        max_items=design.stopping.max_items or 0,
        in_sequence=design.selection.rule == "sequence",
        met_by_all=met * (testlets.sizes > 0),
        capped=np.zeros(0, int),
        eligibility=np.zeros(0),
        counts=outcomes.table(counted_in.T[outcomes.item]),
        topic_shares=shares / shares.sum(),
        topics=(testlets.total(in_topic * 1.0) > 0).astype(np.float32),
        dimensions=(testlets.total(in_dimension * 1.0) > 0).astype(np.float32),
    )


def eligibility_by_testlet(
    testlets: Testlets, names: tuple[str, ...], eligibility: Mapping[str, float]
) -> Floats:
    by_item = np.array([eligibility.get(name, 1.0) for name in names])
    return by_item[testlets.members].min(axis=1)  # type: ignore[no-any-return]
