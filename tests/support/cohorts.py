"""Simulated sittings for screening: honest ones, and ones with people who had the answers."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy.special import expit

from cutline.clock import utc_now
from cutline.engine.analysis.screening.sitting import Sitting
from cutline.services.attempts.replies import Answers
from tests.support.exams import bank_csv
from tests.support.sitting import Hall


@dataclass
class Cohort:
    """Examinees × items. Option 0 is the key."""

    choices: np.ndarray
    seconds: np.ndarray
    given: np.ndarray

    def sitting(self, marks_only=False, owner=None):
        sheet, item = np.nonzero(self.given)
        people, chosen = len(self.given), self.choices[self.given]
        return Sitting(
            owner=np.arange(people) if owner is None else np.array(owner),
            extra_time=np.zeros(people, bool),
            sheet=sheet,
            item=item,
            answer=np.minimum(chosen, 1) if marks_only else chosen,
            share=(chosen == 0).astype(float),
            seconds=self.seconds[self.given],
        )

    def write(self, folder):
        """The arguments of `cutline screen`."""
        names = [f"Q{n}" for n in range(self.given.shape[1])]
        paths = [folder / f"{name}.csv" for name in ("answers", "key", "seconds")]
        letters = np.where(self.given, np.array(list("ABCD"))[self.choices], "")
        times = np.where(self.given, np.ceil(self.seconds), 0).astype(int).astype(str)
        for path, cells in ((paths[0], letters), (paths[2], times)):
            path.write_text("\n".join(map(",".join, [names, *cells.tolist()])))
        paths[1].write_text("item,key\n" + "".join(f"{name},A\n" for name in names))
        return [str(paths[0]), "--items", str(paths[1]), "--seconds", str(paths[2])]


def cohort(seed, people, items, kind="fixed", *, heavy=False, topics=1, leak=0, quicker=5):
    """`kind` is fixed, drawn (a third of the bank) or adaptive (10 to 30 questions).

    The last `leak` people are weak, have the keys of what the first three saw (of half the items,
    in a fixed exam), and answer those `quicker` times as quickly.
    """
    rng, shape = np.random.default_rng(seed), (people, items)
    difficulty, slope = rng.normal(-0.4, 1, items), rng.lognormal(0.1, 0.3, items)
    general = rng.normal(size=(people, 1))
    general[people - leak :] = -1
    ability = general + (topics > 1) * rng.normal(0, 0.7, (people, topics))
    chance = 0.2 + 0.8 * expit(slope * (ability[:, np.arange(items) % topics] - difficulty))
    right = rng.random(shape) < chance
    # Some wrong options tempt more than others, and some tempt the able.
    pull = rng.normal(0, 0.8, (items, 3)) + general[..., None] * rng.normal(0, 0.3, (items, 3))
    wrong = 1 + np.argmax(pull + rng.gumbel(size=(*shape, 3)), axis=2)
    pace = 0.2 * rng.standard_t(3, people) if heavy else rng.normal(0, 0.25, people)
    logs = rng.normal(3.7, 0.4, items) + pace[:, None] + rng.normal(0, 0.5, shape)
    draws, lengths = rng.random(shape), rng.integers(10, 31, people)

    def shown():
        if kind == "adaptive":
            return _adapted(right, difficulty, draws, lengths)
        return draws < (1 / 3 if kind == "drawn" else 1)

    if leak:
        known = np.arange(items) % 2 == 0 if kind == "fixed" else shown()[:3].any(axis=0)
        right[-leak:, known] = True
        logs[-leak:, known] -= np.log(quicker)
    return Cohort(np.where(right, 0, wrong), np.exp(logs), shown())


def _adapted(right, difficulty, draws, lengths):
    """Each next item is about as hard as the running estimate, with a little chance in it."""
    given, rows = np.zeros(right.shape, bool), np.arange(len(right))
    estimate = np.zeros(len(right))
    for turn in range(lengths.max()):
        distance = np.abs(estimate[:, None] - difficulty) + 0.3 * draws + 99 * given
        item = distance.argmin(axis=1)
        given[rows, item] |= turn < lengths
        estimate += (right[rows, item] - 0.6) * 4 / (turn + 3)
    return given


def sit(hall, exam, examinee, choices, seconds):
    """Item `Qn` gets the option that is `choices[n - 1]` after its key, wherever it is shown."""
    view = hall.start(exam, examinee)
    while view.step:
        (shown,) = view.step.items
        number = int(shown.item.name[1:]) - 1
        wanted = "ABCD"[("ABCD".index(shown.item.key[0]) + choices[number]) % 4]
        position = [option.id for option in shown.options].index(wanted) + 1
        hall.wait(seconds=float(seconds[number]))
        view = hall.reply(view, Answers({shown.item.name: str(position)}))
    return view


def sit_with_a_copier(db):
    """Twelve people sit 16 questions. Person 1 copies the weak person 0, and person 2 races."""
    hall, people = Hall(db, utc_now() - timedelta(hours=6)), cohort(1, 12, 16)
    people.choices[:2] = np.arange(16) % 4
    people.seconds[2] /= 10
    exam = hall.fixed(bank_csv(16, calibrated=False), delivery={"max_attempts": 2})
    for number, (choices, seconds) in enumerate(zip(people.choices, people.seconds, strict=True)):
        sit(hall, exam, f"person-{number}", choices, seconds)
    return exam
