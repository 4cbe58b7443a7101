"""A fixed exam: every question, or a random set of one length, judged by the marks earned."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache

from cutline.items.score import Exact, StoredMark
from cutline.marks import RIGHT_OR_WRONG, Mark, tick_of
from cutline.services.exams.kinds.draws import Draws, Testlet
from cutline.services.exams.kinds.kind import (
    AVOID,
    Ask,
    Case,
    End,
    Evidence,
    Facts,
    Kind,
    Marks,
    Outcome,
    Outcomes,
    PassMarks,
    TopicResult,
    topic_result,
)
from cutline.services.exams.kinds.mastery import Sheet, standing
from cutline.services.exams.kinds.random_sets import fill, size
from cutline.services.exams.kinds.topic_sets import Group, groups_of

COMPLETED = "completed"
REMEMBERED_TESTLETS = 400_000  # over all the attempts at one version: at most about 30 MB


class Fixed(Kind):
    name = "fixed"

    testlets: tuple[Testlet, ...]
    length: int
    drawn: bool  # each examinee gets a random set
    totals: tuple[StoredMark, ...]  # the marks that each level above the first needs, of `out_of`
    outcomes: dict[str, tuple[Exact, ...]] = {}  # see `Outcomes`
    mean_out_of: StoredMark | None = None  # None where every item is right or wrong
    # Places in `testlets` that hold no enemies of each other and can fill `length`. It is None
    # in a version stored by 0.1.0, whose random sets may fall short of the length.
    sure_testlets: tuple[int, ...] | None = None
    wanted: dict[str, int] = {}  # from each topic, where staff chose; `sure_testlets` then fit it
    item_topics: dict[str, str] | None = None  # 0.1.0 stored none, and `versions.load` finds them
    topic_marks: dict[str, Exact] = {}  # shares; a topic left out has the exam's

    @property
    def topics(self) -> Mapping[str, str | None]:
        return self.item_topics or {}

    @property
    def item_outcomes(self) -> Outcomes:
        return self.outcomes

    @property
    def out_of(self) -> Mark:
        """What a paper is out of. Random sets of items of unequal worth only average this."""
        return self.mean_out_of or self.length

    @cached_property
    def tick(self) -> Fraction:
        """The step between possible totals."""
        every = (self.outcomes.get(n, RIGHT_OR_WRONG) for t in self.testlets for n in t.items)
        return tick_of(mark for own in set(every) for mark in own)

    def totals_on(self, out_of: Mark) -> tuple[Mark, ...]:
        """The marks that each level above the first needs on a paper that is out of this."""
        if out_of == self.out_of:
            return self.totals
        return tuple(Fraction(total * out_of, self.out_of) for total in self.totals)

    @cached_property
    def facts(self) -> Facts:
        may_fall_short = (
            self.drawn
            and self.sure_testlets is None
            and any(len(testlet.items) > 1 or testlet.enemies for testlet in self.testlets)
        )
        return Facts(
            max_items=self.length,
            always_max_items=not may_fall_short,
            pass_marks=PassMarks(self.totals, self.out_of) if self.totals else None,
        )

    def next_moves(self, levels: Sequence[str], cases: Sequence[Case]) -> list[Ask | End]:
        return [self.next_move(levels, *case) for case in cases]

    def outcomes_so_far(
        self, levels: Sequence[str], cases: Sequence[Case], reason: str
    ) -> list[Outcome | None]:
        return [self.outcome_so_far(levels, *case, reason) for case in cases]

    def topic_results(
        self, cases: Sequence[Case], outcomes: Sequence[Outcome]
    ) -> list[dict[str, TopicResult]]:
        return [self._topics_of(*case, own) for case, own in zip(cases, outcomes, strict=True)]

    def next_move(self, levels: Sequence[str], draws: Draws, evidence: Evidence) -> Ask | End:
        marks = evidence.marks
        for testlet in self._paper(draws, marks):
            if testlet.items[0] not in marks:
                seen = self.drawn and not set(testlet.items).isdisjoint(draws.avoid)
                return Ask(testlet.items, relaxed=(AVOID,) if seen else ())
        return End(COMPLETED, self._outcome(levels, marks, self.worth_of(marks), COMPLETED))

    def outcome_so_far(
        self, levels: Sequence[str], draws: Draws, evidence: Evidence, reason: str
    ) -> Outcome | None:
        """Unanswered items count as wrong."""
        marks, out_of = evidence.marks, self.out_of
        if self.drawn and self.outcomes:
            rest = [name for testlet in self.remaining(draws, marks) for name in testlet.items]
            out_of = self.worth_of([*marks, *rest])
        return self._outcome(levels, marks, out_of, reason)

    def _topics_of(
        self, draws: Draws, evidence: Evidence, outcome: Outcome
    ) -> dict[str, TopicResult]:
        """Every topic of this attempt's paper, with marks that add up to the outcome's."""
        topics, marks = self.topics, evidence.marks
        if not topics:
            return {}
        unasked = [name for testlet in self.remaining(draws, marks) for name in testlet.items]
        given = [(topics.get(name), mark, self.worth(name)) for name, mark in marks.items()]
        answered = counted = Sheet.of(given)
        if outcome.out_of > answered.whole.out_of:
            counted = Sheet.of([*given, *((topics.get(n), 0, self.worth(n)) for n in unasked)])
        return {
            topic: topic_result(
                score=counted.own(topic).score,
                out_of=counted.own(topic).out_of,
                standing=standing(answered, counted, topic, self.topic_mark(topic)),
            )
            for topic in {*answered.by_topic, *map(topics.get, unasked)}
            if topic
        }

    def topic_mark(self, topic: str) -> Fraction:
        return self.topic_marks.get(topic) or Fraction(self.totals[0], self.out_of)

    def remaining(self, draws: Draws, marks: Marks) -> list[Testlet]:
        """The testlets of this attempt's paper that are not yet answered, in order."""
        rest = (each for each in self._paper(draws, marks) if each.items[0] not in marks)
        if self.drawn and self.sure_testlets is None:
            return fill(rest, self.length - len(marks))
        return list(rest)

    def _paper(self, draws: Draws, marks: Marks) -> Iterable[Testlet]:
        """This attempt's testlets in order. Those that have been answered may be left out."""
        if not self.drawn:
            return self.testlets
        if self.sure_testlets is None:
            room, given = self.length - len(marks), marks.keys()
            return (
                testlet
                for testlet in (draws.testlets(self.testlets) if room else ())
                if len(testlet.items) <= room and given.isdisjoint(testlet.items + testlet.enemies)
            )
        return self._remembered_set(draws)

    @property
    def remembered_attempts(self) -> int:
        return max(64, REMEMBERED_TESTLETS // (self.length + 50))

    @cached_property
    def _remembered_set(self) -> Callable[[Draws], list[Testlet]]:
        """Every answer needs its attempt's set, and drawing a long one takes half a millisecond."""
        return lru_cache(self.remembered_attempts)(self._drawn_set)

    @cached_property
    def _groups(self) -> list[tuple[Group, list[Testlet]]]:
        sure = {self.testlets[place].items for place in self.sure_testlets or ()}
        groups = groups_of(self.testlets, self.item_topics or {}, self.wanted)
        return [(group, [t for t in group.testlets if t.items in sure]) for group in groups]

    def _drawn_set(self, draws: Draws) -> list[Testlet]:
        if self.wanted:
            by_topic = [each for group, sure in self._groups for each in group.draw(draws, sure)]
            return list(draws.testlets(by_topic))
        paper = fill(draws.testlets(self.testlets), self.length)
        if size(paper) == self.length:
            return paper
        # The first testlets drawn had so many enemies that too few were left.
        return fill(
            draws.testlets([self.testlets[i] for i in self.sure_testlets or ()]), self.length
        )

    def _outcome(
        self, levels: Sequence[str], marks: Marks, out_of: Mark, reason: str
    ) -> Outcome | None:
        if not self.totals:
            return None
        score = sum(marks.values())
        reached = sum(score >= total for total in self.totals_on(out_of))
        return Outcome(level=levels[reached], reason=reason, score=score, out_of=out_of)
