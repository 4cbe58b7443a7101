"""The technical report's figures from one sitting, beside what a second sitting really gives."""

from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

from benchmarks.grid import new_database
from cutline.db.database import connect
from cutline.services.exams.exams import Exam
from tests.support.reports import bank_of, play_all, report_on, store_cohort
from tests.support.sitting import Hall

PEOPLE, ITEMS = 1500, 60
chance = np.random.default_rng(0)
SLOPES, DIFFICULTIES = chance.lognormal(0, 0.3, ITEMS), chance.normal(0, 1, ITEMS)
TOPICS = [f"topic {n % 2}" for n in range(ITEMS)]
PARAMETERS = {"irt_a": SLOPES, "irt_b": DIFFICULTIES, "irt_c": [0.2] * ITEMS}


def compare(hall: Hall, name: str, exam: Exam, ability: np.ndarray) -> None:
    """`ability` is people × 1, or people × items."""
    right = 0.2 + 0.8 * expit(SLOPES * (ability - DIFFICULTIES))
    first, second = (
        play_all(hall, exam, (chance.random(right.shape) < right).astype(int), seed)
        for seed in (0, PEOPLE)
    )
    store_cohort(hall, exam, first)
    found = report_on(hall, exam).versions[0].scores
    agreement = np.mean([a.level == b.level for (_, a), (_, b) in zip(first, second, strict=True)])
    shares = np.array([[o.score / o.out_of for _, o in each] for each in (first, second)])
    true = right.mean(axis=1) * (ITEMS if found.mean.unit == "marks" else 1)
    real = {"decision_consistency": agreement}
    if exam.ends_when_clear:
        real |= {"mean": true.mean(), "standard_deviation": true.std()}
    else:
        error = np.diff(shares, axis=0).std() / np.sqrt(2) * exam.max_items
        real |= {"reliability": np.corrcoef(shares)[0, 1], "standard_error": error}
    pairs = (f"{k} {getattr(found, k).value:.3f} (really {v:.3f})" for k, v in real.items())
    print(f"{name}: {', '.join(pairs)}", flush=True)


def main() -> None:
    usual, stronger = chance.normal(0, 1, (PEOPLE, 1)), chance.normal(0.6, 0.7, (PEOPLE, 1))
    two = chance.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], PEOPLE)[:, np.arange(ITEMS) % 2]
    with TemporaryDirectory() as folder, connect(new_database(folder)) as db:
        hall, cut = Hall(db), {"cut_scores": ["60%"]}
        plain, calibrated = bank_of(ITEMS), bank_of(ITEMS, **PARAMETERS)
        compare(hall, "same paper", hall.fixed(plain, **cut), usual)
        compare(hall, "random set of 20", hall.fixed(plain, item_count=20, **cut), usual)
        compare(hall, "finishing early", hall.fixed(plain, early_finish={}, **cut), usual)
        compare(hall, "adaptive", hall.adaptive(calibrated, **cut), usual)
        compare(hall, "adaptive, a stronger cohort", hall.adaptive(calibrated, **cut), stronger)
        by_topic = bank_of(ITEMS, dimension=TOPICS, **PARAMETERS)
        compare(hall, "adaptive, two dimensions", hall.adaptive(by_topic, **cut), two)


if __name__ == "__main__":
    main()
