"""The slow things that staff may do during an exam."""

import threading
from collections.abc import Callable
from itertools import cycle

import numpy as np
from scipy.special import expit

from benchmarks.stage import Stage, calibrated_bank
from tests.support.exams import created, upload_bank


def answer_file(examinees: int, items: int) -> str:
    """Marked answers to the items of `calibrated_bank`."""
    chance = np.random.default_rng(examinees)
    logits = chance.normal(size=(examinees, 1)) - chance.normal(size=items)
    scores = (chance.random(logits.shape) < expit(logits)).astype(int).astype(str)
    return "\n".join(map(",".join, ([f"Q{n}" for n in range(items)], *scores)))


def repeating(past_exam_id: str) -> Callable[[Stage, threading.Event], None]:
    """Import, calibrate and export in turn, with no pause, until the event is set."""
    large_bank, answers = calibrated_bank(10_000), answer_file(2000, 600)

    def work(stage: Stage, ended: threading.Event) -> None:
        def calibrate() -> None:
            path, files = f"/banks/{stage.exam['bank_id']}/calibrations", {"file": answers.encode()}
            created(stage.api.post(path, files=files, data={"cut_scores": "50%"}))

        def export() -> None:
            with stage.api.stream("GET", f"/exams/{past_exam_id}/results") as response:
                for _ in response.raise_for_status().iter_bytes():
                    if ended.is_set():
                        break

        for task in cycle((lambda: upload_bank(stage.api, large_bank), calibrate, export)):
            if ended.is_set():
                return
            task()

    return work
