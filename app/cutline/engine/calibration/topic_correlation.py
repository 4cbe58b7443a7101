"""How alike people's abilities are in a bank's topics.

A hundred people fix a matrix of correlations poorly. So every pair of topics shares one, which
starts from what is usual.
"""

from dataclasses import replace

import numpy as np

from cutline.engine.calibration.posterior import normalised
from cutline.engine.calibration.worth import reconciled
from cutline.engine.design.keys import Ability, Design
from cutline.engine.design.resolve_topics import MAX_TOPICS
from cutline.engine.model.calibration import Calibration
from cutline.engine.model.topic_curves import USUAL_CORRELATION
from cutline.engine.procedure import prepare
from cutline.engine.responses import NOT_GIVEN, Responses
from cutline.errors import InvalidInput

# As Fisher's z: the correlations that are tried, from 0.1 to 0.94, and the prior's sd.
TRIED, SPREAD = np.linspace(0.1, 1.7, 11), 0.4
HIGHEST = 0.9  # so that a topic's own answers can always overrule the others'
MOST_PEOPLE = 500


def fit_topic_correlation(calibration: Calibration, responses: Responses) -> float | None:
    """Its posterior mean, from responses to the calibration's items. None if it cannot be told."""
    count = len({item.topic for item in calibration.items} - {None})
    if not 2 <= count <= MAX_TOPICS or len(calibration.dimensions) > 1:
        return None
    # The likelihood does not depend on the cuts, so any will do until there is a pass mark.
    cuts = (0.0,) if calibration.kind == "irt" and not calibration.cuts else None
    try:
        calibration, responses, _ = reconciled(calibration, responses)
        procedure = prepare(calibration, Design(ability=Ability(cuts=cuts)))
    except InvalidInput:  # it can make no exam, and its report says why
        return None
    items, outcomes = np.arange(len(procedure.items)), procedure.outcomes
    people = np.random.default_rng(0).permutation(len(responses.scores))[:MOST_PEOPLE]
    scores = outcomes.translated(items, responses.outcomes, responses.scores[people])
    # Most of a bank is never given to one person, so each one's own items go first.
    given = scores != NOT_GIVEN
    own = np.argsort(~given, axis=1, kind="stable")[:, : given.sum(axis=1).max(initial=0)]
    rows = outcomes.rows(own, np.take_along_axis(scores, own, axis=1))
    expected = calibration.topic_correlation or USUAL_CORRELATION  # a recalibration has its own
    logs = -0.5 * ((TRIED - np.arctanh(expected)) / SPREAD) ** 2
    for number, correlation in enumerate(np.tanh(TRIED).tolist()):
        trial = calibration.model_copy(update={"topic_correlation": correlation})
        topics = replace(procedure, calibration=trial).topics
        logs[number] += topics.log_likelihood(topics.summed(own, rows))
    return round(min(float(np.tanh(normalised(logs) @ TRIED)), HIGHEST), 2)
