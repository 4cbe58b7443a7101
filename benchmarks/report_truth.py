"""The technical report's figures from one sitting, beside what further sittings really give."""

from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

from benchmarks.grid import new_database
from cutline.db.database import connect
from cutline.services.exams.exams import Exam
from tests.support.reports import bank_of, really, report_on, reported, sat_by
from tests.support.sitting import Hall

PEOPLE, ITEMS, RESITS = 400, 60, 10
chance = np.random.default_rng(0)
SLOPES, DIFFICULTIES = chance.lognormal(0, 0.3, ITEMS), chance.normal(0, 1, ITEMS)
TOPICS = [f"topic {n % 2}" for n in range(ITEMS)]
PARAMETERS = {"irt_a": SLOPES, "irt_b": DIFFICULTIES, "irt_c": [0.2] * ITEMS}


def compare(hall: Hall, name: str, exam: Exam, ability: np.ndarray) -> None:
    """`ability` is people × 1, or people × items."""
    right = 0.2 + 0.8 * expit(SLOPES * (ability - DIFFICULTIES))
    sat_by(hall, exam, (chance.random(right.shape) < right).astype(int))
    (version,), real = report_on(hall, exam).versions, really(hall, exam, right, RESITS)
    pairs = (f"{k} {reported(version, k):.3f} (really {v:.3f})" for k, v in real.items())
    print(f"{name}: {', '.join(pairs)}", flush=True)


def main() -> None:
    usual, stronger = chance.normal(0, 1, (PEOPLE, 1)), chance.normal(0.6, 0.7, (PEOPLE, 1))
    two = chance.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], PEOPLE)[:, np.arange(ITEMS) % 2]
    with TemporaryDirectory() as folder, connect(new_database(folder)) as db:
        hall, cut = Hall(db), {"cut_scores": ["60%"]}
        short = cut | {"design": {"stopping": {"max_items": 20}}}
        plain, calibrated = bank_of(ITEMS), bank_of(ITEMS, **PARAMETERS)
        compare(hall, "same paper", hall.fixed(plain, **cut), usual)
        compare(hall, "random set of 20", hall.fixed(plain, item_count=20, **cut), usual)
        compare(hall, "finishing early", hall.fixed(plain, early_finish={}, **cut), usual)
        compare(hall, "adaptive", hall.adaptive(calibrated, **short), usual)
        compare(hall, "adaptive, a stronger cohort", hall.adaptive(calibrated, **short), stronger)
        by_topic = bank_of(ITEMS, dimension=TOPICS, **PARAMETERS)
        compare(hall, "adaptive, two dimensions", hall.adaptive(by_topic, **short), two)


if __name__ == "__main__":
    main()
