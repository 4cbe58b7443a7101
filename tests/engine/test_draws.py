"""Stored attempts are replayed, so each quick way to draw must give what the plain way does."""

import numpy as np
import pytest

from cutline.engine.seeded_random import Lottery, Purpose, random_bits, uniform, uniforms
from cutline.engine.selection.sort_keys import SCORE_BITS, draw_among_best

SEEDS = np.array([0, 1, 12345, 2**63 - 1, 2**64 - 1], np.uint64)


def test_the_random_bits_are_those_of_splitmix64():
    # Its published outputs from the seed 1234567. The purpose's share of the offset is taken out.
    seed = (1234567 - (Purpose.DRAW << 40) * 0x9E3779B97F4A7C15) % 2**64
    bits = random_bits(np.array([seed], np.uint64), Purpose.DRAW, np.arange(1, 3))
    assert bits.tolist() == [[6457827717110365317, 3203168211198807973]]


def test_a_seed_draws_the_same_alone_as_in_a_batch():
    steps = np.array([0, 1, 7, 500, 100_000])
    together = uniforms(SEEDS, Purpose.DRAW, steps)
    assert (uniform(SEEDS, Purpose.DRAW, steps) == together.diagonal()).all()
    for row, column in np.ndindex(together.shape):
        assert uniform(SEEDS[[row]], Purpose.DRAW, int(steps[column])) == together[row, column]


def test_a_lottery_is_won_exactly_when_the_draw_is_below_the_chance():
    counters = np.arange(200)
    draws = uniforms(SEEDS, Purpose.ELIGIBILITY, counters)
    for chances in (draws[0], np.nextafter(draws[0], 1), counters / 200):
        won = Lottery(Purpose.ELIGIBILITY, counters, chances).won(SEEDS)
        assert (won == (draws < chances)).all()


@pytest.mark.parametrize("count", [1, 2, 5, 40])
@pytest.mark.parametrize("different_scores", [3, 10**6])
def test_the_draw_is_among_the_best_that_meet_the_same_with_ties_in_file_order(
    count, different_scores
):
    generator = np.random.default_rng(count)
    met = generator.integers(0, 6, (50, 12))
    keys = met << SCORE_BITS | generator.integers(0, different_scores, met.shape)
    draws = generator.random(len(keys))
    columns, values = draw_among_best(keys.astype(np.uint32), count, draws)
    for row, own in enumerate(keys):
        leading = np.argsort(-own, kind="stable")[:count]
        alike = leading[met[row, leading] == met[row].max()]
        expected = alike[int(draws[row] * len(alike))]
        assert (columns[row], values[row]) == (expected, own[expected])
