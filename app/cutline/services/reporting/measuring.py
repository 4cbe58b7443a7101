"""Work out how well a version measured, in the way that suits how its questions were given."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cutline.engine.analysis.items import ENOUGH_ANSWERS
from cutline.engine.arrays import Flags, Floats, Ints
from cutline.engine.calibration.views import Curves
from cutline.engine.reporting import classical, estimates, items, retest
from cutline.engine.reporting.answers import Answers
from cutline.engine.reporting.items import ItemResult
from cutline.engine.simulation.effort import affordable
from cutline.services.exams.kinds.draws import Draws
from cutline.services.exams.kinds.finishing_early import FinishingEarly
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.kind import TIME_UP
from cutline.services.exams.paper_marks import Paper as PaperMarks
from cutline.services.exams.versions import Version
from cutline.services.reporting.counts import FEWEST_PEOPLE, too_few
from cutline.services.reporting.document import Paper
from cutline.services.reporting.marks import Marked
from cutline.services.reporting.sittings import Sitting
from cutline.services.results.recomputing import SETTLED

FEWEST_FOR_RELIABILITY, FEWEST_TO_FIT = 50, 100
MOST_ESTIMATED, MOST_CELLS = 10_000, 6_000_000  # people, and people × items
RETEST_SECONDS, FEWEST_RETESTED, PAPERS_RETESTED = 1.0, 500, 30


@dataclass
class Measured:
    """Scores are shares of the marks. `lacking` says why those that are None are."""

    mean: float | None = None
    standard_deviation: float | None = None
    reliability: float | None = None
    error: float | None = None
    retest: Floats | Ints | None = None  # levels × levels
    lacking: str = ""
    people: int = 0  # on whom the reliability rests
    cut_off: int = 0  # attempts that it leaves out, as they stopped short of their paper's end
    items: Sequence[ItemResult] = ()
    item_people: int = 0
    matching: Floats = field(default_factory=lambda: np.zeros(0))  # the first people's scores


def paper_of(version: Version) -> Paper:
    form = version.blueprint.form
    if not isinstance(form, Fixed):
        return "adaptive"
    if isinstance(form, FinishingEarly):
        return "early_finish"
    return "random_set" if form.length < len(version.blueprint.items) else "same"


def out_of(version: Version) -> float | None:
    """What everyone's score is out of, where there is one such number."""
    form = version.blueprint.form
    return (
        float(form.out_of) if isinstance(form, Fixed) and not PaperMarks.of(form).varies else None
    )


def measure(version: Version, first: Sequence[Sitting], marked: Marked) -> Measured:
    form = version.blueprint.form
    if not isinstance(form, Fixed) or isinstance(form, FinishingEarly):
        return _estimated(version, marked)
    if len(first) < FEWEST_PEOPLE:
        return Measured(lacking=too_few(len(first), FEWEST_FOR_RELIABILITY))
    return _observed(form, first, marked, same=paper_of(version) == "same")


def _whole(marked: Marked, length: int) -> Flags:
    stopped = np.array([each.reason in (TIME_UP, SETTLED) for each in marked.sittings], bool)
    whole: Flags = ~stopped | (marked.answers.by_person() >= length)
    return whole


def _observed(form: Fixed, first: Sequence[Sitting], marked: Marked, *, same: bool) -> Measured:
    answers, whole = marked.answers, _whole(marked, form.length)
    totals = answers.by_person(answers.mark)
    own = totals / np.where(
        whole, answers.by_person(answers.worth[answers.item]), float(form.out_of)
    )
    if not form.totals:  # a pilot stores no results
        for sitting, share in zip(marked.sittings, own.tolist(), strict=True):
            sitting.share = share
    shares = np.array([each.share for each in first if each.share is not None] or [0.0])
    found = Measured(float(shares.mean()), float(shares.std(ddof=len(shares) > 1)), matching=own)
    # Questions that were never reached would all agree with each other, and flatter the exam.
    answers, own = answers.of(whole), own[whole]
    found.people = found.item_people = answers.people
    found.cut_off = marked.blank + len(whole) - answers.people
    found.items = items.against_the_rest(answers)
    if answers.people < FEWEST_FOR_RELIABILITY:
        what = "first attempts that reached the end"
        found.lacking = too_few(answers.people, FEWEST_FOR_RELIABILITY, what)
        return found
    unit_of = {name: unit for unit, each in enumerate(form.testlets) for name in each.items}
    units = np.array([unit_of[name] for name in marked.names])
    found.reliability = (classical.alpha if same else classical.across_papers)(answers, units)
    if found.reliability is None:
        found.lacking = (
            "Not given: it needs two separate questions or more, and scores that differ."
        )
    elif found.reliability <= 0:
        found.lacking = "Not given: it needs a reliability above 0."
    else:
        found.error = float(own.std(ddof=1) * math.sqrt(max(1 - found.reliability, 0)))
        cuts = [float((total - form.tick / 2) / form.out_of) for total in form.totals]
        found.retest = classical.livingston_lewis(own, found.reliability, cuts) if cuts else None
    return found


def _estimated(version: Version, marked: Marked) -> Measured:
    form, procedure = version.blueprint.form, version.procedure
    answers = marked.answers.first(MOST_ESTIMATED).fitting(MOST_CELLS)
    if procedure and procedure.calibration.is_judged:
        return Measured(
            lacking="Not given: it needs a version that is calibrated on real answers, and this "
            "one rests on judged difficulties or levels."
        )
    needed = FEWEST_FOR_RELIABILITY if procedure else _needed_to_fit(answers)
    if answers.people < needed:
        return Measured(lacking=too_few(answers.people, needed))
    curves = (
        estimates.calibrated_curves(procedure) if procedure else estimates.fitted_curves(answers)
    )
    names = marked.names[: len(curves.steps.top)]
    counts = np.array([name not in form.facts.dropped for name in names])
    scored = answers.on(counts)
    total = procedure and procedure.design.levels_from == "total" and procedure.calibration.total
    in_total = np.isin(names, total.items) if total else counts
    estimated = estimates.estimate(scored, curves, curves.steps.worth * in_total)
    return Measured(
        mean=estimated.mean,
        standard_deviation=estimated.standard_deviation,
        reliability=estimated.reliability,
        error=None if estimated.reliability is None else estimated.error,
        retest=_retest(version, estimated.curves, names, counts),
        lacking="Not given: it needs scores that differ.",
        people=answers.people,
        items=items.against_ability(answers, scored, estimated),
        item_people=answers.people,
        matching=estimated.shares,
    )


def _needed_to_fit(answers: Answers) -> int:
    """With no calibration, the average question must have been answered often enough."""
    each = len(answers.item) / max(answers.people, 1) / len(answers.worths)
    return max(FEWEST_TO_FIT, math.ceil(ENOUGH_ANSWERS / each) if each else 0)


def _retest(version: Version, curves: Curves, names: Sequence[str], offered: Flags) -> Ints:
    form = version.blueprint.form
    if procedure := version.procedure:
        people = affordable(procedure, RETEST_SECONDS, FEWEST_RETESTED, retest.PEOPLE)
        return retest.adaptive_twice(
            procedure, retest.likely_cohort(curves, names, people, offered)
        )
    assert isinstance(form, FinishingEarly)
    columns, papers = {name: column for column, name in enumerate(names)}, []
    for seed in range(PAPERS_RETESTED):
        testlets = form.remaining(Draws(seed), {})
        cuts, worth = form.ticks_of(testlets)
        given = np.array([columns[name] for each in testlets for name in each.items])
        papers.append(retest.Paper(given, np.array([len(t.items) for t in testlets]), worth, cuts))
    cohort = retest.likely_cohort(curves, names, retest.PEOPLE, offered)
    return retest.early_finish_twice(form.early_finish, papers, float(form.counting_tick), cohort)


def outside_commonest_level(first: Sequence[Sitting]) -> int:
    return len(first) - max(Counter(each.level for each in first).values(), default=0)
