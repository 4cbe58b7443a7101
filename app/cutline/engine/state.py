"""What is known about a batch of attempts: one row for each."""

from dataclasses import dataclass

from cutline.engine.arrays import Floats, Ints, Keys, Seeds


@dataclass(slots=True)
class State:
    seeds: Seeds
    evidence: Floats  # examinees × points: the sum of `Model.evidence` over the answers
    counts: Floats  # the sum of `Constraints.counts`: all answers, then by topic and dimension
    met: Keys  # examinees × testlets: the constraints that each meets; 0 once it may not be given
    scores: Ints | None  # examinees × items, for a model that needs more than the sums
    steps: int | Ints = 0  # one number, if the batch moves in step

    @property
    def answered(self) -> Floats:
        return self.counts[:, 0]

    def of(self, rows: Ints) -> "State":
        """The attempts in these rows, which are in order."""
        if len(rows) == len(self.seeds):
            return self
        scores = None if self.scores is None else self.scores[rows]
        return State(
            self.seeds[rows],
            self.evidence[rows],
            self.counts[rows],
            self.met[rows],
            scores,
            self.steps if isinstance(self.steps, int) else self.steps[rows],
        )
