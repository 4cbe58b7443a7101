"""Where someone stands in each topic of an adaptive exam."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from cutline.engine.arrays import Ints
from cutline.engine.model.testlets import NO_TOPIC
from cutline.engine.model.topics import is_clear
from cutline.engine.procedure import Procedure
from cutline.engine.verdicts import Answers, in_batches
from cutline.marks import Marks

Standing = Literal["mastered", "not_yet", "unclear"]


@dataclass(frozen=True)
class TopicStanding:
    standing: Standing
    chance: float  # that answering all of the topic's questions would reach its pass mark
    pass_mark: Fraction  # a share of the topic's marks


def standing_of(chance: float) -> Standing:
    return _standing(chance, bool(is_clear(np.array(chance))))


def _standing(chance: float, clear: bool) -> Standing:
    return "unclear" if not clear else "mastered" if chance > 0.5 else "not_yet"


def standings(
    procedure: Procedure,
    answers: Mapping[str, Marks],
    level: str | None = None,
    pass_marks: Mapping[str, Marks] | None = None,
) -> dict[str, TopicStanding]:
    """Every topic of the calibration. One with no answer is unclear, whatever the others suggest.

    `pass_marks` are shares of the marks, for the topics that have their own. Where none has, the
    standings never all say the opposite of the `level` that was decided.
    """
    return standings_of_all(procedure, [answers], [level], pass_marks)[0]


def standings_of_all(
    procedure: Procedure,
    sheets: Sequence[Answers],
    levels: Sequence[str | None],
    pass_marks: Mapping[str, Marks] | None = None,
) -> list[dict[str, TopicStanding]]:
    if not any(item.topic for item in procedure.calibration.items):
        return [{} for _ in sheets]
    topics = procedure.topics.with_pass_marks(pass_marks or {})
    counted = [
        (n, topics.names[n], topics.shares[n]) for n in np.flatnonzero(topics.worth).tolist()
    ]
    follow_level = not (pass_marks or procedure.design.topic_marks)

    def one(place: int, chances: list[float], clear: list[bool]) -> dict[str, TopicStanding]:
        found = {
            name: TopicStanding(_standing(chances[n], clear[n]), chances[n], share)
            for n, name, share in counted
        }
        if follow_level and levels[place] is not None:
            found = _consistent_with(found, passed=levels[place] != procedure.levels[0])
        found.pop(NO_TOPIC, None)
        return found

    def batch(places: Sequence[int], items: Ints, scores: Ints) -> list[dict[str, TopicStanding]]:
        belief = topics.believe(topics.summed(items, procedure.outcomes.rows(items, scores)))
        return list(map(one, places, belief.chances.tolist(), belief.clear.tolist()))

    return in_batches(procedure, sheets, batch)


def _consistent_with(found: dict[str, TopicStanding], passed: bool) -> dict[str, TopicStanding]:
    """Nobody masters every topic and fails, or the reverse: the least sure one becomes unclear."""
    if {own.standing for own in found.values()} != {"not_yet" if passed else "mastered"}:
        return found
    weakest = min(found, key=lambda name: abs(found[name].chance - 0.5))
    if found[weakest].chance in (0, 1):  # the marks themselves say so
        return found
    return found | {weakest: replace(found[weakest], standing="unclear")}
