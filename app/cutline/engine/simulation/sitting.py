"""Run a cohort through a procedure, a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.engine.arrays import Flags, Floats, Ints, Progress
from cutline.engine.model.outcomes import IMPOSSIBLE
from cutline.engine.model.posterior import Belief
from cutline.engine.model.total import TotalModel
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN
from cutline.engine.seeded_random import Purpose, attempt_seeds, uniforms
from cutline.engine.selection.sort_keys import ELIGIBLE
from cutline.engine.simulation.cohorts import Against, Cohort
from cutline.engine.simulation.topic_tally import Tally, tally_topics
from cutline.engine.state import State
from cutline.engine.stepping import apply_stopping_rule, batch_size, propose, start, update
from cutline.engine.stopping.reasons import MAX_ITEMS
from cutline.engine.stopping.rules import decide
from cutline.errors import InvalidInput

_PER_EXAMINEE = "true_level ability decided confidence length reason loss expected_loss"


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One entry for each examinee, then one for each item."""

    levels: tuple[str, ...]
    true_level: Ints
    ability: Floats
    decided: Ints
    confidence: Floats
    length: Ints
    reason: Ints  # indices into REASONS
    loss: Floats  # at the true level or ability, with the cost of the items
    expected_loss: Floats  # as the posterior has it: less noisy, and right if the model is
    shown: Ints
    shown_ineligible: Ints  # the part of `shown` for which the exposure cap was relaxed
    max_items: int | None = None
    against: Against = "true_level"
    replayed: bool = False
    topics: Floats | None = None  # examinees × the fields of a `Tally`
    seen: Flags | None = None  # examinees × items, where the cohort is `watched`

    @classmethod
    def join(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        """Pool several runs on the same items."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in _PER_EXAMINEE.split()
        }
        if parts[0].topics is not None:
            arrays["topics"] = np.concatenate([np.asarray(part.topics) for part in parts])
        return replace(
            parts[0],
            shown=np.sum([part.shown for part in parts], axis=0),
            shown_ineligible=np.sum([part.shown_ineligible for part in parts], axis=0),
            **arrays,
        )


def simulate(
    procedure: Procedure,
    cohort: Cohort,
    seed: int = 0,
    progress: Progress | None = None,
    examinees: int | None = None,
) -> Outcomes:
    """Give everyone in the cohort (or its first `examinees`) one attempt."""
    return simulate_together([procedure], cohort, seed, progress, examinees)[0]


def simulate_together(
    procedures: Sequence[Procedure],
    cohort: Cohort,
    seed: int = 0,
    progress: Progress | None = None,
    examinees: int | None = None,
) -> list[Outcomes]:
    """As `simulate` for each, where they differ only in when they stop (see `restopped`).

    They all ask the same items until then, so one run serves them all.
    """
    count = min(len(cohort), examinees or len(cohort))
    runs = [(procedure, _blank(procedure, cohort, count)) for procedure in procedures]
    columns, size = _columns(procedures[0], cohort), batch_size(procedures[0])
    score_of = _scores(procedures[0], cohort, columns)
    for first in range(0, count, size):
        rows = np.arange(first, min(first + size, count))
        _run_batch(runs, cohort, columns, score_of, seed, rows)
        if progress:
            progress((first + len(rows)) / count)
    return [outcomes for _, outcomes in runs]


def _blank(procedure: Procedure, cohort: Cohort, count: int) -> Outcomes:
    by_topic = procedure.design.decides == "topics" or cohort.by_topic
    return Outcomes(
        levels=procedure.levels,
        true_level=cohort.levels[:count].copy(),
        ability=cohort.ability[:count],
        decided=np.zeros(count, np.int8),
        confidence=np.zeros(count),
        length=np.zeros(count, np.int32),
        reason=np.zeros(count, np.int8),
        loss=np.zeros(count),
        expected_loss=np.zeros(count),
        shown=np.zeros(len(procedure.items), int),
        shown_ineligible=np.zeros(len(procedure.items), int),
        max_items=procedure.max_items,
        against=cohort.against,
        replayed=cohort.given is not None,
        topics=np.zeros((count, len(Tally._fields))) if by_topic else None,
        seen=np.zeros((count, len(procedure.items)), bool) if cohort.watched else None,
    )


def _columns(procedure: Procedure, cohort: Cohort) -> Ints:
    """The cohort's number for each of the procedure's items, or -1."""
    numbers = {name: number for number, name in enumerate(cohort.items)}
    columns = np.array([numbers.get(name, -1) for name in procedure.items])
    if (columns < 0).all():
        raise InvalidInput(
            f"None of the examinees' items (such as '{cohort.items[0]}') is in the calibration, "
            f"which has names such as '{procedure.items[0]}'."
        )
    return columns


def _scores(procedure: Procedure, cohort: Cohort, columns: Ints) -> Ints:
    """The procedure's items × the cohort's outcomes of each: the score that it stands for."""
    marks = [cohort.marks[column] if column >= 0 else () for column in columns.tolist()]
    score_of = procedure.outcomes.translation(np.arange(len(columns)), marks)
    for item, outcome in np.argwhere(score_of == IMPOSSIBLE).tolist():
        if outcome < len(marks[item]):
            procedure.outcomes.score(item, marks[item][outcome])  # which refuses it by name
    return score_of


def _available(cohort: Cohort, columns: Ints, rows: Ints) -> Flags | None:
    if cohort.given is not None:
        return cohort.given[rows][:, columns] & (columns >= 0)
    return None if columns.min() >= 0 else np.tile(columns >= 0, (len(rows), 1))


def _run_batch(
    runs: Sequence[tuple[Procedure, Outcomes]],
    cohort: Cohort,
    columns: Ints,
    score_of: Ints,
    seed: int,
    rows: Ints,
) -> None:
    procedure, available, first = runs[0][0], _available(cohort, columns, rows), rows[0]
    state = start(procedure, attempt_seeds(seed, rows), available)
    if cohort.full_test is not None:
        levels = _full_test_levels(cohort, cohort.full_test, columns, rows, state)
        for _, outcomes in runs:
            outcomes.true_level[rows] = levels
    sitting = np.ones((len(runs), len(rows)), bool)  # runs × examinees: not yet stopped
    batch, seeds = rows, state.seeds
    sheets = np.full((len(runs), len(rows), len(columns)), NOT_GIVEN, np.int8)  # as each ended
    while True:
        (forced, testlets, keys, belief), ranking = propose(procedure, state)
        for (own, outcomes), active, ended in zip(runs, sitting, sheets, strict=True):
            # Those who have stopped have a reason already, so that the rule passes over them.
            reasons = np.where(active, forced, MAX_ITEMS)
            apply_stopping_rule(own, state, belief, ranking, reasons)
            if len(done := np.flatnonzero(reasons * active)):
                outcomes.reason[rows[done]], active[done] = reasons[done], False
                _record(own, cohort, rows[done], state.of(done), belief.of(done), outcomes)
                if outcomes.topics is not None:
                    assert state.scores is not None
                    ended[rows[done] - first] = state.scores[done]
        if len(going := np.flatnonzero(sitting.any(axis=0))) < len(rows):
            if not len(going):
                break
            rows, state, testlets, keys = rows[going], state.of(going), testlets[going], keys[going]
            sitting = sitting[:, going]
        items, asked = procedure.testlets.members[testlets], procedure.testlets.present[testlets]
        if available is not None:
            asked &= available[rows[:, None] - first, items]
        answers = cohort.answer(rows, columns[items], uniforms(state.seeds, Purpose.ANSWER, items))
        update(procedure, state, items, score_of[items, np.where(asked, answers, NOT_GIVEN)])
        for (_, outcomes), active in zip(runs, sitting, strict=True):
            shown = asked & active[:, None]
            np.add.at(outcomes.shown, items[shown], 1)
            if outcomes.seen is not None:
                outcomes.seen[rows[shown.nonzero()[0]], items[shown]] = True
            if procedure.eligibility:
                relaxed = shown & (keys & ELIGIBLE == 0)[:, None]
                np.add.at(outcomes.shown_ineligible, items[relaxed], 1)
    for (own, outcomes), ended in zip(runs, sheets, strict=True):
        if outcomes.topics is not None:
            items = np.arange(len(columns))
            draws = uniforms(seeds, Purpose.ANSWER, items)
            answers = cohort.answer(batch, np.broadcast_to(columns, draws.shape), draws)
            if available is not None:
                answers = np.where(available, answers, NOT_GIVEN)
            mastered = None if cohort.mastered is None else cohort.mastered[batch]
            tally = tally_topics(own, ended, score_of[items, answers], mastered)
            outcomes.topics[batch] = np.column_stack(tally)


def _full_test_levels(
    cohort: Cohort, test: TotalModel, columns: Ints, rows: Ints, state: State
) -> Ints:
    """The level that each would get by answering every item, as they do those that they are given.

    An answer's random number goes by the procedure's number for the item. One that the procedure
    lacks takes a number beyond those.
    """
    numbers = np.arange(len(cohort.items)) + len(columns)
    numbers[columns[columns >= 0]] = np.flatnonzero(columns >= 0)
    items = np.flatnonzero(test.worth)
    draws = uniforms(state.seeds, Purpose.ANSWER, numbers[items])
    scores = cohort.answer(rows, np.broadcast_to(items, draws.shape), draws)
    totals = (test.ticks[items, scores - 1] * (scores > 0)).sum(axis=1)
    levels: Ints = np.searchsorted(test.cuts, totals, side="right")
    return levels


def _record(
    procedure: Procedure, cohort: Cohort, rows: Ints, state: State, belief: Belief, into: Outcomes
) -> None:
    (decided, posterior), own = decide(procedure.design, state, belief), np.arange(len(rows))
    cost = (procedure.design.loss.item_cost or 0.0) * state.answered
    into.decided[rows], into.length[rows] = decided, state.answered
    into.confidence[rows] = posterior.totals("levels")[own, decided]
    into.expected_loss[rows] = posterior.totals("losses")[own, decided] + cost
    if (prices := procedure.measurement.prices) is not None:
        into.loss[rows] = prices[into.true_level[rows], decided] + cost
    elif cohort.losses is not None:
        into.loss[rows] = cohort.losses[rows, decided] + cost
    else:  # distance loss needs a true ability, which recorded examinees do not have
        into.loss[rows] = into.expected_loss[rows]
