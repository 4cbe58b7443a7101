"""Attempts of any lengths, taken together, come out as each does alone."""

from fractions import Fraction

import numpy as np
import pytest

from cutline.engine import NOT_GIVEN, Responses, advance, classify, standings
from cutline.engine.analysis.abilities import LeftOut
from cutline.engine.analysis.items import analyse_items
from cutline.engine.calibration import posterior
from cutline.engine.calibration.anchored import recalibrate
from cutline.engine.calibration.curves import latent_curves
from cutline.engine.calibration.irt.rasch import fit_rasch
from cutline.engine.calibration.pilot import Pilot
from cutline.engine.calibration.posterior import ABILITY, Sheets, normal_weights
from cutline.engine.calibration.views import Curves
from cutline.engine.live import SoFar, advance_all
from cutline.engine.standings import standings_of_all
from cutline.engine.verdicts import classify_all
from tests.engine.test_against_plain_step import STOPPING, random_procedure


def leaves(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [x for each in value for x in leaves(each)] if type(value) in (list, tuple) else [value]


def assert_alike(ours, theirs):
    ours, theirs = (leaves([one and one.model_dump() for one in each]) for each in (ours, theirs))
    assert ours == pytest.approx(theirs, abs=1e-7)


@pytest.mark.parametrize("kind", STOPPING)
def test_attempts_of_every_length_move_together_as_each_does_alone(kind):
    rng = np.random.default_rng(1)
    procedure, attempts, alone = random_procedure(kind, "information_gain", rng), [], []
    for seed in range(9):
        avoid, dropped = (rng.choice(procedure.items, n).tolist() for n in (seed % 3, seed // 5))
        steps = []
        while not steps or steps[-1]:
            answers = {name: mark for step in steps for name, mark in step.items()}
            attempts.append(SoFar(seed, answers, len(steps), avoid, dropped))
            alone.append(advance(procedure, seed, steps, avoid, dropped))
            steps.append({name: int(rng.random() < 0.6) for name in alone[-1].items})

    together, sheets = advance_all(procedure, attempts), [each.answers for each in attempts]
    assert [(t.items, t.relaxed, t.reason) for t in together] == [
        (t.items, t.relaxed, t.reason) for t in alone
    ]
    assert_alike([t.verdict for t in together], [t.verdict for t in alone])
    assert_alike(classify_all(procedure, sheets), [classify(procedure, own) for own in sheets])
    levels = [procedure.levels[n % 2] for n in range(len(sheets))]
    assert standings_of_all(procedure, sheets, levels) == [
        standings(procedure, *each) for each in zip(sheets, levels, strict=True)
    ]


def sparse_sheets(top):
    rng = np.random.default_rng(top)
    chance = 1 / (1 + np.exp(rng.normal(size=8) - rng.normal(size=(400, 1))))
    scores = rng.binomial(top, chance).astype(np.int8)
    scores[:, 7] = scores[:, 6]
    scores[rng.random(scores.shape) < 0.3] = NOT_GIVEN
    marks = (tuple(map(Fraction, range(top + 1))),) * 8 if top > 1 else None
    items, groups = tuple("ABCDEFGH"), tuple(rng.choice(["a", "b"], 400).tolist())
    return Responses(items, tuple(map(str, range(400))), scores, groups=groups, marks=marks)


@pytest.mark.parametrize("top", [1, 2])
def test_sheets_held_sparsely_and_in_parts_give_the_same_findings(top, monkeypatch):
    responses = sparse_sheets(top)
    anchor = fit_rasch(Pilot.of(responses)).calibration
    steeper = tuple(item.model_copy(update={"a": 1.2}) for item in anchor.items)
    anchor = anchor.model_copy(update={"items": steeper})

    def found():
        calibration = recalibrate(Pilot.of(responses), anchor).calibration
        return [calibration, *analyse_items(responses, calibration, {})]

    whole = found()
    monkeypatch.setattr(posterior, "_CELLS_AT_ONCE", 3000)
    monkeypatch.setattr(posterior, "_SPARSE_BELOW", 1)
    assert len(Sheets(responses.scores).blocks) == 9
    assert_alike(found(), whole)
    assert "near_duplicate" in [flag.code for flag in whole[-1].flags]


def test_an_ability_with_an_item_left_out_is_that_of_a_sheet_without_it():
    responses = sparse_sheets(2)
    sheets, prior = Sheets(responses.scores, responses.marks), normal_weights(ABILITY)
    curves = Curves(ABILITY, prior, latent_curves(sheets), sheets.steps)
    without = responses.scores.copy()
    without[:, 3] = NOT_GIVEN
    wanted = Sheets(without, responses.marks, sheets.steps).posterior(curves.p, prior) @ ABILITY
    assert LeftOut(sheets, curves).ability[3] == pytest.approx(wanted[sheets.people[3]])
