"""What is known about a batch of attempts: one row for each."""

from dataclasses import dataclass

from cutline.engine.arrays import Floats, Ints, Keys, Seeds


@dataclass(slots=True)
class State:
    seeds: Seeds
    evidence: Floats  # the log-likelihood at each point
    standing: Keys  # each testlet's constraint bits; 0 once it may not be given
    tallies: Floats  # items answered, then answered right, then in each topic and dimension
    steps: int = 0  # a batch moves in step

    @property
    def answered(self) -> Floats:
        return self.tallies[:, 0]

    @property
    def right(self) -> Floats:
        return self.tallies[:, 1]

    def of(self, rows: Ints) -> "State":
        if len(rows) == len(self.seeds):
            return self
        return State(
            self.seeds[rows],
            self.evidence[rows],
            self.standing[rows],
            self.tallies[rows],
            self.steps,
        )
