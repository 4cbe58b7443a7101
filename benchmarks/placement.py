"""Publishing and refining a placement exam, and what weighing leaks adds, in CPU time."""

import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.grid import new_database
from cutline.db.database import connect
from cutline.engine import Design, Responses, prepare
from cutline.engine.simulation.leaks import adaptive_leaks, weak_candidates
from cutline.services.banks import calibrations
from cutline.services.calibrating.placement import PublishPlacement
from cutline.workflows.calibrating.calibrate import CalibrationOptions, calibrate
from tests.support.placement import labelled_csv
from tests.support.sitting import Hall

SIZES = ((100, 300), (1000, 3000))  # questions, attempts


def timed(label: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    work()
    print(f"  {label}: {time.process_time() - began:.1f} s")


def run(hall: Hall, questions: int, attempts: int) -> None:
    print(f"{questions:,} questions, {attempts:,} attempts")
    bank = hall.bank(labelled_csv(each=questions // 5))
    timed("publishing", partial(hall.do, PublishPlacement(bank_id=bank.id, title="Placement")))
    (made,) = hall.db.read(calibrations.of_bank, bank.id).rows
    first = hall.db.read(calibrations.load, made.id).calibration
    procedure = prepare(first, Design())
    timed("of which leaks", partial(adaptive_leaks, procedure, weak_candidates(procedure)))
    rng, curves = np.random.default_rng(0), np.array([item.p for item in first.items])
    chances = curves.T[rng.integers(10, 50, attempts)]
    given = rng.random(chances.shape) < 45 / questions
    scores = np.where(given, rng.random(chances.shape) < chances, -1).astype(np.int8)
    answers = Responses(procedure.items, ("",) * attempts, scores)
    timed("calibrating again", partial(calibrate, answers, CalibrationOptions(), anchor=first))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, connect(new_database(folder)) as db:
        for sizes in SIZES:
            run(Hall(db), *sizes)
