"""What earlier candidates' papers are worth to a weak candidate at a fixed exam."""

import numpy as np

from cutline.engine.arrays import Flags
from cutline.engine.simulation.leaks import Leaks, weigh_leaks
from cutline.services.exams.kinds.draws import Draws
from cutline.services.exams.kinds.fixed import Fixed

SHORTFALL = 0.15  # how far a weak candidate's usual share of the marks is under the pass mark
PAPERS, FEWEST_PAPERS, ITEMS_DRAWN = 100, 20, 4000
CANDIDATES, FEWEST_CANDIDATES, CELLS = 2000, 100, 400_000


def fixed_leaks(form: Fixed) -> Leaks | None:
    """None for a pilot. With no calibration, every question is taken to be equally hard."""
    if not form.totals:
        return None
    places = {name: n for n, name in enumerate(n for each in form.testlets for n in each.items)}
    papers = np.ones((2 * FEWEST_PAPERS, len(places)), bool)
    if form.drawn:
        count = min(max(ITEMS_DRAWN // form.length, FEWEST_PAPERS), PAPERS)
        papers = np.zeros((2 * count, len(places)), bool)
        for seed, paper in enumerate(papers):
            paper[[places[n] for each in form.remaining(Draws(seed), {}) for n in each.items]] = (
                True
            )
    earlier, own = np.split(papers, 2)
    candidates = min(max(CELLS // len(places), FEWEST_CANDIDATES), CANDIDATES)
    worths = own[np.arange(candidates) % len(own)] * [float(form.worth(name)) for name in places]
    mark = float(form.totals[0]) / float(form.out_of)
    share = max(mark - SHORTFALL, mark / 2)
    right = np.random.default_rng(0).random(worths.shape) < share
    needed = mark * worths.sum(axis=1) - 1e-9

    def passing(known: Flags) -> float:
        return float(((worths * (right | known)).sum(axis=1) >= needed).mean())

    weak = f"people who earn {share:.0%} of the marks on average, where {mark:.0%} are needed"
    return weigh_leaks(earlier, candidates, passing, weak)
