"""The decision on a set of answers, with how sure it is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from cutline.engine.arrays import Floats, Ints
from cutline.engine.model.posterior import Belief, Posterior
from cutline.engine.procedure import Procedure
from cutline.engine.responses import NOT_GIVEN, Responses
from cutline.engine.state import State
from cutline.engine.stepping import batch_size, start, update
from cutline.engine.stopping.rules import decide
from cutline.errors import InvalidInput
from cutline.marks import Marks

T = TypeVar("T")
Answers = Mapping[str, Marks]

INTERVAL = (0.025, 0.975)
MOST_CELLS = 2_000_000  # of evidence, in one batch


class DimensionEstimate(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    estimate: float
    """The posterior mean of the ability."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end of its 95% interval."""
    above_cut: float
    """The probability that the ability is above the dimension's (lowest) cut."""


class Verdict(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    level: str
    """The decided level."""
    confidence: float
    """The probability that it is the examinee's true level."""
    probabilities: dict[str, float]
    """The probability of each level, lowest first."""
    close_call: bool
    """Whether the decided level is no more likely than not."""
    dimensions: dict[str, DimensionEstimate] | None = None
    """Each ability, where the items have dimensions."""


def classify(procedure: Procedure, answers: Mapping[str, Marks]) -> Verdict:
    """The verdict on any set of answers, whatever the stopping rule would say."""
    return classify_all(procedure, [answers])[0]


def classify_all(procedure: Procedure, sheets: Sequence[Answers]) -> list[Verdict]:
    return in_batches(procedure, sheets, lambda _, *numbered: _classify(procedure, *numbered))


def classify_sheets(procedure: Procedure, responses: Responses) -> list[Verdict | None]:
    """A verdict for each answer sheet; none for an empty one."""
    items = item_numbers(procedure, responses.items)
    sheets = procedure.outcomes.translated(items, responses.outcomes, responses.scores)
    size = _batch_size(procedure, len(items))
    results: list[Verdict | None] = []
    for first in range(0, len(responses.scores), size):
        scores = sheets[first : first + size]
        found = _classify(procedure, np.broadcast_to(items, scores.shape), scores)
        answered = (scores != NOT_GIVEN).any(axis=1).tolist()
        results += [
            verdict if any_ else None for verdict, any_ in zip(found, answered, strict=True)
        ]
    return results


def in_batches(
    procedure: Procedure,
    sheets: Sequence[Answers],
    work: Callable[[Sequence[int], Ints, Ints], list[T]],
) -> list[T]:
    """What `work` makes of each sheet, given a batch's places in `sheets`, items and scores."""
    if len(sheets) == 1:
        return work((0,), *_numbered(procedure, sheets))
    lengths, found = list(map(len, sheets)), dict[int, T]()
    left = sorted(range(len(sheets)), key=lengths.__getitem__, reverse=True)
    while left:
        longest = lengths[left[0]]
        # Only sheets of about one length go together, so that little is padding.
        places = [n for n in left[: _batch_size(procedure, longest)] if 2 * lengths[n] >= longest]
        made = work(places, *_numbered(procedure, [sheets[n] for n in places]))
        found.update(zip(places, made, strict=True))
        del left[: len(places)]
    return [found[place] for place in range(len(sheets))]


def _batch_size(procedure: Procedure, answers: int) -> int:
    cells = answers * procedure.model.evidence.shape[1]
    return max(1, min(batch_size(procedure), MOST_CELLS // max(cells, 1)))


def _numbered(procedure: Procedure, sheets: Sequence[Answers]) -> tuple[Ints, Ints]:
    """Items and scores, each sheets × answers. A short one repeats its first item, as not given."""
    items = item_numbers(procedure, chain.from_iterable(sheets))
    marks = [mark for sheet in sheets for mark in sheet.values()]
    scores = np.array(procedure.outcomes.scores(items.tolist(), marks), dtype=int)
    if len(sheets) == 1:
        return items[None], scores[None]
    lengths = np.array(list(map(len, sheets)))
    columns = np.arange(lengths.max())
    given = columns < lengths[:, None]
    places = (lengths.cumsum() - lengths)[:, None] + columns * given
    return items[places], np.where(given, scores[places], NOT_GIVEN)


def item_numbers(procedure: Procedure, names: Iterable[str]) -> Ints:
    try:
        return np.fromiter(map(procedure.numbers.__getitem__, names), int)
    except KeyError as error:
        raise InvalidInput(f"Item {error} is not in the calibration.") from None


def _classify(procedure: Procedure, items: Ints, scores: Ints) -> list[Verdict]:
    state = start(procedure, np.zeros(len(items), np.uint64))
    update(procedure, state, items, scores)
    return verdicts(procedure, state, procedure.model.believe(state))


def verdicts(procedure: Procedure, state: State, belief: Belief) -> list[Verdict]:
    decided, posterior = decide(procedure.design, state, belief)
    levels = posterior.totals("levels")
    levels /= levels.sum(axis=1, keepdims=True)
    estimates = _estimates(procedure, posterior)
    return [
        Verdict(
            level=procedure.levels[level],
            confidence=probabilities[level],
            probabilities=dict(zip(procedure.levels, probabilities, strict=True)),
            close_call=probabilities[level] <= 0.5 + 1e-9,
            dimensions={name: own[row] for name, own in estimates.items()} or None,
        )
        for row, (level, probabilities) in enumerate(
            zip(decided.tolist(), levels.tolist(), strict=True)
        )
    ]


def _estimates(procedure: Procedure, posterior: Posterior) -> dict[str, list[DimensionEstimate]]:
    scale, edges = procedure.scale, procedure.model.edges
    if scale is None or not edges:
        return {}
    return {
        name: [_estimate(cells, edges[q], scale.cuts[q, 0]) for cells in posterior.marginal(q)]
        for q, name in enumerate(scale.dimensions)
    }


def _estimate(cells: Floats, edges: Floats, cut: float) -> DimensionEstimate:
    """From each cell's probability, which is taken to be spread evenly between its edges."""
    below = np.concatenate([[0], cells.cumsum()])
    below /= below[-1]
    low, high = np.interp(INTERVAL, below, edges)
    return DimensionEstimate(
        estimate=float(cells @ (edges[:-1] + edges[1:]) / 2),
        low=low,
        high=high,
        above_cut=float(1 - np.interp(cut, edges, below)),
    )
