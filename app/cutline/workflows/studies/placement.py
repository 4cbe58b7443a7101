"""Placement from labels alone, and after refining, in worlds that the model does not assume."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from cutline.engine import Calibration, Cohort, Design, Responses, prepare, simulate
from cutline.engine.arrays import Floats, Ints, Progress
from cutline.engine.placement.calibrating import Labelled, fit_labelled
from cutline.engine.responses import NOT_GIVEN
from cutline.engine.simulation.exposure import control_exposure_roughly
from cutline.engine.simulation.leaks import simulate_seen
from cutline.marks import RIGHT_OR_WRONG
from cutline.workflows.calibrating.fitting import CalibrationOptions, fit_on_anchor

LEVELS = ("A1", "A2", "B1", "B2", "C1")
REFINED_ON = 300


@dataclass(frozen=True)
class World:
    name: str
    items: int = 100
    spacing: float = 1.5  # logits to a level, for a typical question
    slope_sd: float = 0.3  # of the slopes' logarithms
    guessing: float = 0.25  # the true floors lie around it
    usually: float = 0.75  # how often a level's middle gets its typical question right
    widths: tuple[float, ...] = (1, 1, 1, 1, 1)
    weak: bool = False  # most people are at A1 and A2, and some below


WORLDS = (
    World("3PL"),
    World("3PL, 40 questions", items=40),
    World("3PL, 200 questions", items=200),
    World("3PL, weak cohort", weak=True),
    World("2PL, typed answers", guessing=0, usually=0.7),
    World("2PL, very varied slopes", guessing=0, usually=0.7, slope_sd=0.6),
    World("Rasch, levels 1 logit apart", guessing=0, usually=0.65, slope_sd=0, spacing=1),
    World("3PL, levels 1 logit apart", spacing=1),
    World("3PL, levels 2.5 logits apart", spacing=2.5),
    World("3PL, uneven levels", widths=(0.7, 0.9, 1.3, 1.3, 0.8)),
    World("3PL, usually is 65%", usually=0.65),
    World("3PL, usually is 85%", usually=0.85),
)


class Placed(BaseModel):
    right: float
    within_one: float
    too_high: float  # at the level where that is commonest
    confidence: float
    mean_items: float


class PlacementRow(BaseModel):
    world: str
    labels: Placed
    refined: Placed
    ceiling: Placed  # the true parameters and cohort, and the whole bank


class PlacementStudy(BaseModel):
    banks: int
    examinees: int
    rows: list[PlacementRow]


@dataclass(frozen=True)
class _Bank:
    world: World
    edges: Floats
    a: Floats
    b: Floats
    c: Floats
    labels: Ints

    @classmethod
    def drawn(cls, world: World, rng: np.random.Generator) -> "_Bank":
        """Exactly a third of the labels are one level off."""
        count, edges = world.items, np.cumsum([0.0, *world.widths])
        levels = np.arange(count) % len(LEVELS)
        known = (world.usually - world.guessing) / (1 - world.guessing)
        b = rng.uniform(edges[levels], edges[levels + 1]) - logit(known) / world.spacing
        a = world.spacing * rng.lognormal(0, world.slope_sd, count)
        c = world.guessing * rng.uniform(0.6, 1.3, count)
        off = (rng.permutation(count) < round(count / 3)) * rng.choice([-1, 1], count)
        inside = (levels + off >= 0) & (levels + off < len(LEVELS))
        return cls(world, edges, a, b, c, levels + np.where(inside, off, -off))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"Q{number}" for number in range(len(self.b)))

    def chances(self, ability: Floats) -> Floats:
        chances: Floats = self.c + (1 - self.c) * expit(self.a * (ability[:, None] - self.b))
        return chances

    def abilities(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal(1.3, 1, count) if self.world.weak else rng.uniform(0, 5, count)

    def level_of(self, ability: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], ability)

    def cohort(self, count: int, rng: np.random.Generator) -> tuple[Cohort, Ints]:
        """Some people, and their answers to the whole bank."""
        ability = self.abilities(count, rng)
        sheets = (rng.random((count, len(self.b))) < self.chances(ability)).astype(int)
        cohort = Cohort(
            items=self.names,
            marks=(RIGHT_OR_WRONG,) * len(self.b),
            levels=self.level_of(ability),
            ability=ability,
            answer=lambda rows, items, _: sheets[rows[:, None], items],
        )
        return cohort, sheets

    def best_levels(self, sheets: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Bayes' rule with everything known: no method is right more often."""
        ability = np.quantile(self.abilities(20_000, rng), (np.arange(200) + 0.5) / 200)
        p = self.chances(ability).clip(1e-9, 1 - 1e-9)
        logs = sheets @ np.log(p).T + (1 - sheets) @ np.log1p(-p).T
        in_level = self.level_of(ability)[:, None] == np.arange(len(LEVELS))
        masses = np.exp(logs - logs.max(axis=1, keepdims=True)) @ in_level
        return masses.argmax(axis=1), masses.max(axis=1) / masses.sum(axis=1)


def rerun(
    banks: int, examinees: int, seed: int = 0, progress: Progress | None = None
) -> PlacementStudy:
    rows = []
    for number, world in enumerate(WORLDS):
        rows.append(study_world(world, banks, examinees, seed))
        if progress:
            progress((number + 1) / len(WORLDS))
    return PlacementStudy(banks=banks, examinees=examinees, rows=rows)


def study_world(world: World, banks: int, examinees: int, seed: int = 0) -> PlacementRow:
    runs = [list(_runs(world, examinees, np.random.default_rng([seed, n]))) for n in range(banks)]
    labels, refined, ceiling = (_placed(np.hstack(own)) for own in zip(*runs, strict=True))
    return PlacementRow(world=world.name, labels=labels, refined=refined, ceiling=ceiling)


def _runs(world: World, examinees: int, rng: np.random.Generator) -> Iterator[Floats]:
    """For each of the three: true levels, decided levels, confidences and lengths."""
    bank = _Bank.drawn(world, rng)
    questions = [
        Labelled(name, LEVELS[label], world.guessing)
        for name, label in zip(bank.names, bank.labels, strict=True)
    ]
    first = fit_labelled(questions, LEVELS).calibration
    cohort, sheets = bank.cohort(examinees, rng)
    for calibration in (first, _refined(first, bank, rng)):
        done = simulate(control_exposure_roughly(prepare(calibration, Design())), cohort)
        yield np.array([cohort.levels, done.decided, done.confidence, done.length])
    yield np.array([cohort.levels, *bank.best_levels(sheets, rng), [world.items] * examinees])


def _refined(first: Calibration, bank: _Bank, rng: np.random.Generator) -> Calibration:
    """On other people's adaptive attempts at the provisional exam."""
    cohort, sheets = bank.cohort(REFINED_ON, rng)
    _, seen = simulate_seen(control_exposure_roughly(prepare(first, Design())), cohort, seed=1)
    scores = np.where(seen, sheets, NOT_GIVEN).astype(np.int8)
    responses = Responses(bank.names, ("",) * REFINED_ON, scores)
    return fit_on_anchor(responses, CalibrationOptions(), {}, first).fit.calibration


def _placed(run: Floats) -> Placed:
    true, decided, confidence, length = run
    return Placed(
        right=(true == decided).mean(),
        within_one=(abs(true - decided) <= 1).mean(),
        too_high=max((decided > true)[true == level].mean() for level in np.unique(true)),
        confidence=confidence.mean(),
        mean_items=length.mean(),
    )
