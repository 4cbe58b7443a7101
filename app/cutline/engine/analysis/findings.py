"""The results of an item analysis, ready to store as JSON, print and chart."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FlagCode = Literal[
    "wrong_key",
    "backwards",
    "no_discrimination",
    "too_few_answers",
    "all_right",
    "all_wrong",
    "near_duplicate",
    "dif",
]


class _Finding(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Flag(_Finding):
    code: FlagCode
    message: str


class ItemCurvePoint(_Finding):
    """Examinees of like ability, going by their other answers."""

    ability: float
    examinees: int
    observed: float  # their mean share of the marks
    expected: float  # the share that the calibration predicts


class OptionFigures(_Finding):
    option: str
    is_key: bool
    count: int
    share: float
    share_of_weakest: float  # in the weakest third of those who answered
    share_of_strongest: float
    discrimination: float | None  # how choosing it correlates with ability


class GroupDifference(_Finding):
    """Mantel-Haenszel differential item functioning between two groups."""

    group: str
    reference: str
    delta: float  # on the ETS scale; negative where the item is harder for `group`
    standard_error: float
    p_value: float
    ets_class: Literal["A", "B", "C"]


class ItemFindings(_Finding):
    item: str
    answers: int
    share_right: float | None = None  # the mean share of its marks
    discrimination: float | None = None  # the answer's correlation with the other answers' ability
    curve: tuple[ItemCurvePoint, ...] = ()
    options: tuple[OptionFigures, ...] = ()
    dif: tuple[GroupDifference, ...] = ()
    flags: tuple[Flag, ...] = ()
    withheld: bool = False
