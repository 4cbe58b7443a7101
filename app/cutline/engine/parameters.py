"""A calibration: the measurement model of a set of items, as stored and exchanged."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ItemParameters(_Frozen):
    item: str
    topic: str | None = None
    testlet: str | None = None
    dimension: str | None = None
    enemies: tuple[str, ...] = ()

    # The chance of a right answer at each level (level table) or node (pooled).
    p: tuple[float, ...] | None = None

    # P = c + (upper - c) / (1 + exp(-a (θ - b))), or with slopes·θ + intercept as the logit.
    a: float = 1.0
    b: float | None = None
    c: float = 0.0
    upper: float = 1.0
    slopes: dict[str, float] | None = None
    intercept: float | None = None
    standard_errors: dict[str, float] | None = None
    answers: int | None = None  # how many answers the parameters rest on; None when imported

    # Left out of adaptive selection until someone decides.
    withheld: bool = False


class Nodes(_Frozen):
    """The ability points of a pooled calibration."""

    ability: tuple[float, ...]
    prior: tuple[float, ...]
    level_shares: tuple[tuple[float, ...], ...]  # nodes × levels


class Population(_Frozen):
    """The normal distribution of ability, in the order of `Calibration.dimensions`."""

    mean: tuple[float, ...]
    sd: tuple[float, ...]
    correlation: tuple[tuple[float, ...], ...]


class PassMark(_Frozen):
    """Cut scores on the total, kept so that a recalibration can honour them."""

    totals: tuple[int, ...]
    out_of: int
    items: tuple[str, ...]  # the calibrated items that the total counts


class Calibration(_Frozen):
    format_version: Literal[1] = 1
    kind: Literal["level_table", "pooled", "irt"]
    method: Literal["imported", "proportions", "pooled", "rasch", "2pl", "3pl", "judged"]
    items: tuple[ItemParameters, ...]
    levels: tuple[str, ...] | None = None  # lowest first
    prior: tuple[float, ...] | None = None  # each level's share
    nodes: Nodes | None = None
    dimensions: tuple[str, ...] = ()  # empty for one unnamed ability
    population: Population | None = None
    cuts: tuple[float, ...] | dict[str, float] | None = None
    cut_source: str | None = None  # where the pass mark came from, in words, for appeals
    pass_mark: PassMark | None = None
    provisional: tuple[str, ...] = ()  # why results are provisional; empty when they are not
