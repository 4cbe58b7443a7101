"""The technical report as a job, in its own process: `python -m benchmarks.report [SIZE ...]`."""

import multiprocessing
import sys
import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import history
from benchmarks.stage import calibrated_bank
from cutline.db.database import connect
from cutline.db.schema import migrate
from cutline.services.reporting.making import MakeReport
from cutline.services.work import jobs
from cutline.services.worker.worker import run_next
from tests.support.sitting import Hall

SIZES = (10_000, 100_000)
EXAMS = {
    "adaptive, from 600 items": lambda hall: hall.adaptive(
        calibrated_bank(600), design={"ability": {"cuts": [0.0]}}
    ),
    "fixed, of 40 items": lambda hall: hall.fixed(calibrated_bank(40), cut_scores=["60%"]),
}


def job(url: str, exam_id: str, label: str) -> None:
    with connect(url) as db:
        hall, days = Hall(db), {"first_day": date(2030, 1, 1), "last_day": date(2030, 12, 31)}
        job_id = db.write(jobs.submit, MakeReport(exam_id=exam_id, **days), hall.stamp)
        began, cpu = time.perf_counter(), time.process_time()
        while not (ran := db.read(jobs.get, job_id)).ended:
            run_next(db, lambda: hall.now)
        taken, cpu = time.perf_counter() - began, time.process_time() - cpu
    if ran.error:
        raise ran.error
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    print(f"{label}: {taken:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB", flush=True)


def measure(name: str, size: int) -> None:
    with TemporaryDirectory() as folder, connect(url := f"sqlite:///{folder}/report.db") as db:
        db.write(migrate)
        hall, chance = Hall(db), np.random.default_rng(0)
        exam = EXAMS[name](hall)
        for number, ability in enumerate(chance.uniform(0.3, 0.9, history.ORIGINALS)):
            hall.sit(hall.start(exam, f"past-{number}"), lambda _, p=ability: chance.random() < p)
        db.write(history.copy, exam.id, size // history.ORIGINALS - 1)
        arguments = url, exam.id, f"report on {size:,} attempts, {name}"
        process = multiprocessing.get_context("spawn").Process(target=job, args=arguments)
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


if __name__ == "__main__":
    for size in list(map(int, sys.argv[1:])) or SIZES:
        for name in EXAMS:
            measure(name, size)
