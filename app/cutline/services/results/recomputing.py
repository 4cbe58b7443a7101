"""What an attempt's answers support, whether or not its rule has decided."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy import Connection, select

from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, results
from cutline.marks import Mark
from cutline.services.attempts import marks, progress, store
from cutline.services.attempts.model import Attempt, Step
from cutline.services.exams import versions
from cutline.services.exams.kinds.kind import TIME_UP, Ask, End, Evidence, Outcome
from cutline.services.exams.versions import Version

SETTLED = "settled"  # a person chose the level
CUT_SHORT = "cut_short"  # with an item dropped or marked again, the rule would have asked more


# What `judged_all` reads of an attempt, for work on too many to load whole.
BRIEFLY = select(
    *attempts.c["id", "version_id", "status", "seed", "avoid", "answered", "close_reason"],
    *attempts.c["revision", "level", "navigation", "marks_check"],
)


class Supported(NamedTuple):
    decided: bool
    # If undecided, a fixed exam counts unanswered items wrong. One that ends when the level is
    # clear gives the best decision on the answers that it has. None for a pilot without cut scores.
    outcome: Outcome | None
    step_count: int

    @property
    def final(self) -> bool:
        """Whether the outcome needs no person's judgement."""
        return self.decided or (self.outcome is not None and self.outcome.reason == TIME_UP)


class Page:
    """A page that many attempts share, with its marks by each exam version that was asked about."""

    __slots__ = ("said", "step")

    def __init__(self, step: Step) -> None:
        self.step = step
        self.said: dict[object, Evidence] = {}

    def says(self, conn: Connection, version: Version, revision: int | None) -> Evidence:
        key = (version.id, revision) if self.step.remarks else version.id
        if key not in self.said:
            step = self.step if revision is None else marks.as_of(self.step, revision)
            self.said[key] = progress.evidence(conn, version, [step])
        return self.said[key]


def evidence_of(
    conn: Connection, version: Version, pages: Sequence[Page], revision: int | None = None
) -> Evidence:
    """With today's marks, or with those that the result of this `revision` had."""
    key = version.id
    return Evidence.of([page.said.get(key) or page.says(conn, version, revision) for page in pages])


class Grounds(NamedTuple):
    """All that a decision rests on."""

    attempt: Attempt | Row  # a row of `BRIEFLY`
    version: Version
    evidence: Evidence
    step_count: int
    timed_out: bool

    @classmethod
    def on(cls, conn: Connection, attempt: Row, version: Version, pages: Sequence[Page]) -> Self:
        evidence = evidence_of(conn, version, pages)
        return cls(attempt, version, evidence, len(pages), marked_at_deadline(attempt))

    @property
    def counted(self) -> dict[str, Mark]:
        return _counted(self.version, self.evidence)


@dataclass(frozen=True)
class Marked:
    """An attempt's answered steps, and the exam version by whose keys they count."""

    version: Version
    steps: Sequence[Step]

    def counted(self, conn: Connection) -> dict[str, Mark]:
        return _counted(self.version, progress.evidence(conn, self.version, self.steps))

    def grounds(self, conn: Connection, attempt: Attempt) -> Grounds:
        evidence = progress.evidence(conn, self.version, self.steps)
        timed_out = marked_at_deadline(attempt)
        return Grounds(attempt, self.version, evidence, len(self.steps), timed_out)


def _counted(version: Version, evidence: Evidence) -> dict[str, Mark]:
    given = evidence.marks
    for name in version.blueprint.form.facts.dropped:
        given.pop(name, None)
    return given


def marked_now(conn: Connection, attempt: Attempt) -> Marked:
    return Marked(attempt.version, answered(store.steps(conn, attempt.id)))


def marked_for(conn: Connection, result: Row, steps: Sequence[Step]) -> Marked:
    """As they were when this row of `results` was reached."""
    then = [marks.as_of(step, result.revision) for step in steps[: result.step_count]]
    return Marked(versions.load(conn, result.version_id), then)


def marked_for_last_result(conn: Connection, attempt: Attempt, steps: Sequence[Step]) -> Marked:
    """They differ from today's while a level is in doubt, or has been kept."""
    result = last_result(conn, attempt) if attempt.level is not None else None
    return marked_for(conn, result, steps) if result else Marked(attempt.version, steps)


def last_result(conn: Connection, attempt: Attempt) -> Row | None:
    this = {"attempt_id": attempt.id, "revision": attempt.revision}
    return conn.execute(select(results).filter_by(**this)).first()


def supported(conn: Connection, attempt: Attempt, steps: Sequence[Step]) -> Supported:
    return judged(conn, attempt, Marked(attempt.version, answered(steps)))


def marked_at_deadline(attempt: Attempt | Row) -> bool:
    return attempt.status == "finished" and attempt.close_reason == TIME_UP


def judged(conn: Connection, attempt: Attempt, marked: Marked) -> Supported:
    return judged_all([marked.grounds(conn, attempt)])[0]


def judged_all(every: Sequence[Grounds], *, topics: bool = True) -> list[Supported]:
    """Without `topics`, the outcomes lack their standings, which are half of the work."""
    alike, found = defaultdict(list), dict[int, Supported]()
    for place, grounds in enumerate(every):
        alike[grounds.version.id, grounds.timed_out].append(place)
    for places in alike.values():
        made = _judged_alike([every[place] for place in places], topics)
        found.update(zip(places, made, strict=True))
    return [found[place] for place in range(len(every))]


def _judged_alike(every: Sequence[Grounds], topics: bool) -> list[Supported]:
    blueprint, timed_out = every[0].version.blueprint, every[0].timed_out
    form, levels = blueprint.form, blueprint.levels
    cases = [(blueprint.draws(g.attempt.seed, g.attempt.avoid), g.evidence) for g in every]
    ends = list(map(_end, every, form.next_moves(levels, cases)))
    undecided = [case for case, end in zip(cases, ends, strict=True) if not end]
    so_far = iter(form.outcomes_so_far(levels, undecided, TIME_UP if timed_out else CUT_SHORT))
    bare = [end.outcome if end else next(so_far) for end in ends]
    outcomes = blueprint.with_topics(cases, bare) if topics else bare
    return [
        Supported(end is not None, outcome, grounds.step_count)
        for end, outcome, grounds in zip(ends, outcomes, every, strict=True)
    ]


def _end(grounds: Grounds, move: Ask | End) -> End | None:
    """Someone who can go back has not finished until they submit, however much is answered."""
    unsubmitted = grounds.timed_out and grounds.attempt.navigation == "free"
    return move if isinstance(move, End) and not unsubmitted else None


def answered(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.answered_at]


def settled_at(outcome: Outcome, level: str) -> Outcome:
    confidence = outcome.probabilities[level] if outcome.probabilities else None
    close_call = confidence is not None and confidence <= 0.5
    return outcome.model_copy(
        update={
            "level": level,
            "confidence": confidence,
            "close_call": close_call,
            "reason": SETTLED,
        }
    )
