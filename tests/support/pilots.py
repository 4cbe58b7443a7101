"""Simulated pilots, whose true parameters the tests know."""

import numpy as np
from scipy.special import expit

from cutline.engine import NOT_GIVEN, Responses
from cutline.engine.calibration.levels import true_levels
from cutline.engine.calibration.pilot import Pilot


class Bank:
    def __init__(self, count, seed=0, slope_spread=0.3):
        self.generator = np.random.default_rng(seed)
        self.a = self.generator.lognormal(0.0, slope_spread, count)
        self.b = self.generator.normal(0.0, 1.0, count)

    def chances(self, ability):
        return expit(self.a * (np.asarray(ability)[:, None] - self.b))

    def sit(self, count, mean=0.0):
        """New examinees' abilities and scores."""
        ability = self.generator.normal(mean, 1.0, count)
        chances = self.chances(ability)
        return ability, (self.generator.random(chances.shape) < chances).astype(np.int8)


def responses_of(scores, levels=None, **fields):
    scores = np.asarray(scores, dtype=np.int8)
    return Responses(
        items=tuple(f"Q{number}" for number in range(scores.shape[1])),
        examinees=tuple(f"E{number}" for number in range(len(scores))),
        scores=scores,
        levels=None if levels is None else tuple(levels),
        **fields,
    )


def pilot_of(scores, levels=None, cut_scores=None, dimensions=()):
    responses = responses_of(scores, levels)
    truth = true_levels(responses, cut_scores=cut_scores)
    return Pilot(responses.items, responses.scores, truth, tuple(dimensions))


def pass_or_fail(passed):
    return np.where(passed, "pass", "fail").tolist()


def public_scores(shared, name):
    cells = np.genfromtxt(shared / "data" / f"{name}.csv", delimiter=",", skip_header=1)
    return np.nan_to_num(cells, nan=-1).astype(np.int8)


def wide_csv(responses):
    every = {"examinee": responses.examinees, "level": responses.levels, "group": responses.groups}
    columns = {heading: column for heading, column in every.items() if column}
    lines = [[*columns, *responses.items]]
    for *labels, scores in zip(*columns.values(), responses.scores, strict=True):
        lines.append([*labels, *("NA" if score == NOT_GIVEN else str(score) for score in scores)])
    return "".join(",".join(line) + "\n" for line in lines)
