"""The peers' side of the engine benchmark. Each function returns work that counts what it did."""

from collections.abc import Callable

import numpy as np
from catsim.estimation import NumericalSearchEstimator
from catsim.item_bank import ItemBank
from catsim.selection import MaxInfoSelector
from mirt.cat import CATEngine, MCATEngine
from mirt.cat.mcat_stopping import MaxItemsMCATStop
from mirt.cat.stopping import MaxItemsStop
from mirt.models import (
    GeneralizedPartialCredit,
    MultidimensionalModel,
    ThreeParameterLogistic,
    TwoParameterLogistic,
)

from cutline.engine.arrays import Floats, Ints
from cutline.engine.model.scale import Scale

Work = Callable[[], int]


def _mirt_engine(scale: Scale, length: int) -> CATEngine | MCATEngine:
    items, dimensions = scale.slopes.shape
    if dimensions > 1:
        model = MultidimensionalModel(items, dimensions)
        model.set_parameters(slopes=scale.slopes, intercepts=scale.intercepts)
        model._is_fitted = True
        return MCATEngine(model, stopping_rule=MaxItemsMCATStop(length), max_items=length, seed=0)
    slopes = scale.slopes[:, 0]
    parameters = {"discrimination": slopes, "difficulty": -scale.intercepts / slopes}
    if scale.stepped.any():
        steps = -(scale.intercepts[:, None] + scale.offsets) / scale.slopes
        model = GeneralizedPartialCredit(items, steps.shape[1] + 1)
        model.set_parameters(discrimination=slopes, steps=steps)
    elif scale.floors.any():
        model = ThreeParameterLogistic(items).set_parameters(**parameters, guessing=scale.floors)
    else:
        model = TwoParameterLogistic(items).set_parameters(**parameters)
    model._is_fitted = True
    if isinstance(model, TwoParameterLogistic):
        # Its Rust simulator needs 2PL items and a standard-error rule, here one that never fires.
        return CATEngine(model, se_threshold=1e-6, max_items=length, seed=0)
    return CATEngine(model, stopping_rule=MaxItemsStop(length), max_items=length, seed=0)


def mirt_steps(scale: Scale, sheets: Ints, length: int) -> Work:
    engine = _mirt_engine(scale, length)

    def work() -> int:
        for sheet in sheets:
            engine.reset()
            for _ in range(length):
                engine.administer_item(int(sheet[engine.select_next_item()]))
        return len(sheets) * length

    return work


def mirt_simulation(scale: Scale, abilities: Floats, length: int) -> Work:
    """Counts the items given. It runs in Rust on 2PL items, and otherwise in lock step."""
    engine = _mirt_engine(scale, length)
    return lambda: sum(
        result.n_items_administered
        for result in engine.run_batch_simulation(abilities, use_rust=True, vectorized=True)
    )


def catsim_steps(scale: Scale, sheets: Ints, length: int) -> Work:
    slopes = scale.slopes[:, 0]
    columns = [slopes, -scale.intercepts / slopes, scale.floors, scale.ceilings]
    bank = ItemBank(np.column_stack(columns))
    selector, estimator = MaxInfoSelector(), NumericalSearchEstimator()

    def work() -> int:
        for sheet in sheets:
            items, answers, ability = [], [], 0.0
            for _ in range(length):
                item = selector.select(item_bank=bank, administered_items=items, est_theta=ability)
                items.append(item)
                answers.append(bool(sheet[item]))
                ability = estimator.estimate(None, bank, items, answers, ability)
        return len(sheets) * length

    return work
