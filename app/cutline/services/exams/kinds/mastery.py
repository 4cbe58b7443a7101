"""Where someone stands in each topic of a fixed exam, by a rule that a teacher can follow.

A few questions say little, so a share must clear the pass mark by a margin that shrinks with the
root of their number. It may do so alone, or with some help from the rest of the paper.
docs/mastery.md works an example, and says how often the rule is right.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from typing import Self

from cutline.engine import Standing
from cutline.marks import Mark

FEWEST_QUESTIONS = 3
BORROWED_QUESTIONS = 5  # the most that the rest of the paper counts for
# Margins, as shares, for one question. Five right out of five is just enough at a mark of 70%.
ABOVE_ALONE, BELOW_ALONE, WITH_THE_REST = 0.65, 0.75, 0.5
ROUNDING = 1e-9

Marked = tuple[str | None, Mark, Mark]  # a question's topic, mark and worth


@dataclass(frozen=True, slots=True)
class Tally:
    count: int = 0
    score: Mark = 0
    out_of: Mark = 0
    squares: Mark = 0  # of the worths

    @classmethod
    def of(cls, marked: Sequence[Marked]) -> Self:
        _, marks, worths = zip(*marked, strict=True) if marked else ((), (), ())
        return cls(len(marked), sum(marks), sum(worths), sum(map(mul, worths, worths)))

    @property
    def share(self) -> float:
        return float(self.score / self.out_of) if self.count else 0.0

    @property
    def questions(self) -> float:
        """How many of equal worth would say as much. One heavy question makes it fewer."""
        return float(self.out_of**2 / self.squares) if self.count else 0.0


@dataclass(frozen=True)
class Sheet:
    by_topic: Mapping[str | None, Tally]
    whole: Tally

    @classmethod
    def of(cls, marked: Sequence[Marked]) -> Self:
        by_topic = defaultdict(list)
        for each in marked:
            by_topic[each[0]].append(each)
        return cls({topic: Tally.of(own) for topic, own in by_topic.items()}, Tally.of(marked))

    def own(self, topic: str) -> Tally:
        return self.by_topic.get(topic) or Tally()

    def standing(self, topic: str, pass_mark: Mark) -> Standing:
        own, whole, mark = self.own(topic), self.whole, float(pass_mark)
        if own.count < FEWEST_QUESTIONS:
            return "unclear"
        rest = Tally(
            whole.count - own.count,
            whole.score - own.score,
            whole.out_of - own.out_of,
            whole.squares - own.squares,
        )
        borrowed = min(BORROWED_QUESTIONS, rest.questions)
        together = own.questions + borrowed
        blended = (own.share * own.questions + rest.share * borrowed) / together
        lead = abs(own.share - mark) * math.sqrt(own.questions) + ROUNDING
        helped = WITH_THE_REST / math.sqrt(together) - ROUNDING
        # The topic's own marks choose the side. The rest can only confirm it.
        if own.score >= pass_mark * own.out_of:
            clear = lead >= ABOVE_ALONE or blended >= min(mark + helped, 1 - ROUNDING)
            return "mastered" if clear else "unclear"
        clear = lead >= BELOW_ALONE or blended <= max(mark - helped, ROUNDING)
        return "not_yet" if clear else "unclear"


def standing(answered: Sheet, counted: Sheet, topic: str, pass_mark: Mark) -> Standing:
    """`counted` has the questions never reached as wrong.

    Running out of time shows no weakness in a topic, and leaving its hard questions must not pay.
    So a standing has to hold both with them and without.
    """
    found = counted.standing(topic, pass_mark)
    holds = counted is answered or found == answered.standing(topic, pass_mark)
    return found if holds else "unclear"
