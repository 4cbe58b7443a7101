"""Check the size of bank that is said to resist a leak, by drawing such a bank and leaking it."""

import numpy as np
from pydantic import BaseModel

from cutline.engine import Calibration, ItemParameters, control_exposure, parse_design, prepare
from cutline.engine.arrays import Progress
from cutline.engine.simulation.leaks import Leaks, adaptive_leaks

# Each bank's size and cut, and the earlier candidates whose leak the larger bank is to resist.
CASES = ((100, 0.0, 1), (100, 0.0, 3), (200, -0.5, 3), (100, 0.0, 10))


class LeakRow(BaseModel):
    bank: int
    sources: int
    unaided: float
    helped: float
    bank_needed: int
    unaided_there: float
    helped_there: float


def rerun(candidates: int, seed: int = 0, progress: Progress | None = None) -> list[LeakRow]:
    rows, rng = [], np.random.default_rng(seed)
    for number, (size, cut, sources) in enumerate(CASES):
        here = _leaks(size, cut, None, candidates, rng)
        leak = next(each for each in here.shared if each.sources == sources)
        needed = leak.bank_needed or size
        there = _leaks(needed, cut, leak.max_exposure_needed, candidates, rng)
        rows.append(
            LeakRow(
                bank=size,
                sources=sources,
                unaided=here.unaided,
                helped=leak.pass_rate,
                bank_needed=needed,
                unaided_there=there.unaided,
                helped_there=next(e.pass_rate for e in there.shared if e.sources == sources),
            )
        )
        if progress:
            progress((number + 1) / len(CASES))
    return rows


def _leaks(
    size: int, cut: float, cap: float | None, candidates: int, rng: np.random.Generator
) -> Leaks:
    slopes, difficulties = rng.lognormal(0.1, 0.3, size), rng.normal(0, 1, size)
    items = tuple(
        ItemParameters(item=f"Q{n}", a=slopes[n], b=difficulties[n], c=0.2) for n in range(size)
    )
    bank = Calibration(kind="irt", method="imported", items=items, cuts=(cut,))
    procedure = prepare(bank, parse_design({"selection": {"max_exposure": cap}}))
    leaks = adaptive_leaks(control_exposure(procedure), candidates)
    assert leaks is not None
    return leaks
