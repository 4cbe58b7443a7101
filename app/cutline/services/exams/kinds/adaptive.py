"""An adaptive exam: the engine chooses each testlet and the level, and trial items ride along."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Self, cast

from cutline.engine import Calibration, Design, Procedure, TopicStanding, Turn, Verdict, prepare
from cutline.engine.live import SoFar, advance_all
from cutline.engine.standings import standings_of_all
from cutline.engine.verdicts import classify_all
from cutline.marks import Mark, exact
from cutline.services.exams.kinds.draws import Draws, Testlet
from cutline.services.exams.kinds.kind import (
    Ask,
    Case,
    End,
    Evidence,
    Facts,
    Kind,
    Marks,
    Outcome,
    Outcomes,
    TopicResult,
    topic_result,
)


class Adaptive(Kind):
    name = "adaptive"

    calibration: Calibration
    design: Design  # with every default resolved
    eligibility: dict[str, float] | None
    trials: tuple[Testlet, ...] = ()
    trial_rate: float = 0.0  # trial items for each scored one
    dropped: tuple[str, ...] = ()  # items whose key proved wrong: no evidence, and in no total

    @cached_property
    def procedure(self) -> Procedure:
        return prepare(self.calibration.not_counting(self.dropped), self.design, self.eligibility)

    @cached_property
    def facts(self) -> Facts:
        return Facts(
            max_items=self.procedure.max_items + self.max_trials,
            adapts=True,
            design=self.design,
            provisional=self.calibration.provisional,
            dimensions=self._dimensions,
            dropped=self.dropped,
        )

    @cached_property
    def topics(self) -> Mapping[str, str | None]:
        return {parameters.item: parameters.topic for parameters in self.calibration.items}

    @cached_property
    def item_outcomes(self) -> Outcomes:
        return {
            each.item: tuple(sorted((*each.outcomes, *map(exact, each.rare_marks))))
            for each in self.calibration.items
            if each.marks
        }

    @property
    def max_trials(self) -> int:
        assert self.design.stopping.max_items is not None
        return math.ceil(self.trial_rate * self.design.stopping.max_items) if self.trials else 0

    def next_moves(self, levels: Sequence[str], cases: Sequence[Case]) -> list[Ask | End]:
        so_far = [self._so_far(*case) for case in cases]
        turns = advance_all(self.procedure, so_far)
        return list(map(self._move, cases, so_far, turns))

    def outcomes_so_far(
        self, levels: Sequence[str], cases: Sequence[Case], reason: str
    ) -> list[Outcome]:
        """The best decision on the answers that each has."""
        sheets = [self._counted(evidence.marks) for _, evidence in cases]
        verdicts = classify_all(self.procedure, sheets)
        return [self._outcome(*each, reason) for each in zip(verdicts, sheets, strict=True)]

    def topic_results(
        self, cases: Sequence[Case], outcomes: Sequence[Outcome]
    ) -> list[dict[str, TopicResult]]:
        """From the model: the questions were chosen to suit the person, so their share misleads."""
        sheets = [self._counted(evidence.marks) for _, evidence in cases]
        found = standings_of_all(self.procedure, sheets, [each.level for each in outcomes])
        return list(map(self._topics_of, sheets, found))

    def topic_mark(self, topic: str) -> Fraction | None:
        model = self.procedure.topics
        return model.shares[model.names.index(topic)] if topic in model.names else None

    def after_key_correction(self, item: str) -> Self:
        """Its parameters were fitted to the wrong key, so marking it again would prove nothing."""
        scored = any(parameters.item == item for parameters in self.calibration.items)
        if not scored or item in self.dropped:
            return self
        # Built anew: a copy would keep the procedure, whose total still counts the item.
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**fields | {"dropped": (*self.dropped, item)})

    @cached_property
    def _dimensions(self) -> tuple[str, ...]:
        return tuple(self.calibration.dimensions)

    def _so_far(self, draws: Draws, evidence: Evidence) -> SoFar:
        marks = evidence.marks
        # A corrected item may give marks that its calibration lacks. They count for nothing.
        for name in self.dropped:
            if name in marks:
                marks[name] = 0
        barred = (*self.dropped, *evidence.trials, *self._enemies_of_trials(evidence))
        return SoFar(draws.seed, marks, len(evidence.scored), draws.avoid, barred)

    def _move(self, case: Case, so_far: SoFar, turn: Turn) -> Ask | End:
        if turn.items:
            trial = self._due_trial(*case)
            return Ask(trial.items, trial=True) if trial else Ask(turn.items, relaxed=turn.relaxed)
        assert turn.verdict is not None and turn.reason is not None
        marks = self._counted(cast(Marks, so_far.answers))
        return End(turn.reason, self._outcome(turn.verdict, marks, turn.reason))

    def _counted(self, marks: Marks) -> Marks:
        dropped = self.dropped
        return (
            {name: own for name, own in marks.items() if name not in dropped} if dropped else marks
        )

    def _topics_of(
        self, marks: Marks, found: Mapping[str, TopicStanding]
    ) -> dict[str, TopicResult]:
        scores: dict[str | None, Mark] = dict.fromkeys(found, 0)
        out_of, topics, worths = dict(scores), self.topics, self._worths
        for name, mark in marks.items():
            if (topic := topics[name]) in scores:
                scores[topic] += mark
                out_of[topic] += worths.get(name, 1)
        return {t: topic_result(scores[t], out_of[t], own.standing) for t, own in found.items()}

    def _outcome(self, verdict: Verdict, marks: Marks, reason: str) -> Outcome:
        return Outcome(
            **verdict.model_dump(),
            reason=reason,
            score=sum(marks.values()),
            out_of=self.worth_of(marks),
            provisional=bool(self.facts.provisional),
        )

    def _due_trial(self, draws: Draws, evidence: Evidence) -> Testlet | None:
        if not self.trials:
            return None
        marks = evidence.marks
        # The seed shifts the schedule, so that nobody can tell a trial item by its place.
        due = int(self.trial_rate * len(marks) + draws.seed % 1000 / 1000)
        if len(evidence.trials) >= due:
            return None
        room, given = self.max_trials - len(evidence.trials), {*marks, *evidence.trials}
        # Version 0.1.0 offered trial items with no regard to earlier attempts.
        offer = draws.testlets if draws.method == "hash" else draws.by_generator
        fitting = (
            testlet
            for testlet in offer(self.trials)
            if len(testlet.items) <= room and given.isdisjoint(testlet.items + testlet.enemies)
        )
        return next(fitting, None)

    def _enemies_of_trials(self, evidence: Evidence) -> list[str]:
        if not evidence.trials:
            return []
        given = (trial for trial in self.trials if trial.items[0] in evidence.trials)
        return [enemy for trial in given for enemy in trial.enemies]
