"""A calibration: the measurement model of a set of items, as stored and exchanged."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import pairwise
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from cutline.engine.model.kept_pilot import KeptPilot
from cutline.marks import RIGHT_OR_WRONG, exact, plain, tick_of

MOST_OUTCOMES, MOST_MARKS = 21, 120  # of one item: those with a curve, and all


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _are_chances(rows: tuple[tuple[float, ...], ...], width: int) -> bool:
    if any(len(row) != width or min(row, default=-1) < 0 for row in rows):
        return False
    return max(map(sum, zip(*rows, strict=True))) <= 1 + 1e-4


class ItemParameters(_Frozen):
    item: str
    topic: str | None = None
    testlet: str | None = None
    dimension: str | None = None
    enemies: tuple[str, ...] = ()
    level: str | None = None  # its label, which a `labelled` calibration keeps as its prior

    # The marks of its outcomes, rising from 0 to its worth. None for 0 and 1.
    marks: tuple[int | float, ...] | None = None
    # Others that it can give, too rare for a curve. Each tells what the nearest outcome does.
    rare_marks: tuple[int | float, ...] = ()

    # The chance of a right answer at each level (level table) or node (pooled). With more than two
    # outcomes it is the mean share of the marks, and `outcome_p` has a row for each above 0.
    p: tuple[float, ...] | None = None
    outcome_p: tuple[tuple[float, ...], ...] | None = None

    # P = c + (upper - c) / (1 + exp(-a (θ - b))), or with slopes·θ + intercept as the logit.
    a: float = 1.0
    b: float | None = None
    c: float = 0.0
    upper: float = 1.0
    slopes: dict[str, float] | None = None
    intercept: float | None = None
    # With more than two outcomes, one for each above 0, and b is their mean. a (θ − threshold) is
    # the log-odds of that outcome against the one below or, if `graded`, of reaching it at least.
    thresholds: tuple[float, ...] | None = None
    graded: bool = False
    standard_errors: dict[str, float] | None = None
    answers: int | None = None  # how many answers the parameters rest on; None when imported

    # Left out of adaptive selection until someone decides.
    withheld: bool = False

    @property
    def outcomes(self) -> tuple[Fraction, ...]:
        """The marks that have a curve, lowest first."""
        return RIGHT_OR_WRONG if self.marks is None else tuple(map(exact, self.marks))

    def allowing(self, marks: Iterable[Fraction]) -> Self:
        """The same item, which can also give those of these marks that are within its worth."""
        own = self.outcomes
        rare = {*map(exact, self.rare_marks), *(m for m in marks if 0 < m < own[-1])} - set(own)
        if not rare:
            return self
        changes = {"marks": tuple(map(plain, own)), "rare_marks": tuple(map(plain, sorted(rare)))}
        return self.model_validate(self.model_dump() | changes)

    @model_validator(mode="after")
    def _outcomes_are_described(self) -> Self:
        if not (self.marks or self.rare_marks or self.outcome_p or self.thresholds):
            return self
        name, marks, rare = f"item '{self.item}'", self.outcomes, set(map(exact, self.rare_marks))
        if len(marks) < 2 or marks[0] or any(low >= high for low, high in pairwise(marks)):
            raise ValueError(f"{name} needs `marks` that rise from 0 to its worth")
        if len(marks) > MOST_OUTCOMES or len(marks) + len(rare) > MOST_MARKS:
            raise ValueError(f"{name} has more than {MOST_OUTCOMES} outcomes or {MOST_MARKS} marks")
        if rare and (
            not self.marks or rare & set(marks) or not 0 < min(rare) <= max(rare) < marks[-1]
        ):
            raise ValueError(f"{name} needs `rare_marks` that lie between its `marks`")
        curves = self.thresholds if self.p is None else self.outcome_p
        if (len(curves) if curves else 0) != (len(marks) - 1 if len(marks) > 2 else 0):
            field = "thresholds" if self.p is None else "outcome_p"
            raise ValueError(f"{name} needs `{field}` for each mark above 0, if it has several")
        if self.outcome_p and not _are_chances(self.outcome_p, len(self.p or ())):
            raise ValueError(f"{name} needs `outcome_p` as long as `p`, adding up to at most 1")
        if self.thresholds and (self.c or self.upper < 1 or self.slopes or self.b is None):
            raise ValueError(f"{name} has thresholds, which go with a and b alone")
        if self.graded and any(self.a * (b - a) <= 0 for a, b in pairwise(self.thresholds or ())):
            raise ValueError(f"{name} is graded, so its thresholds must be in order")
        return self

    @model_validator(mode="after")
    def _parameters_are_possible(self) -> Self:
        name = f"item '{self.item}'"
        if self.p is not None and not 0 <= min(self.p, default=-1) <= max(self.p) <= 1:
            raise ValueError(f"{name} has a chance of a right answer that is not from 0 to 1")
        if not 0 <= self.c < self.upper <= 1:
            raise ValueError(
                f"{name} has c = {self.c:g} and upper = {self.upper:g}; "
                "they must keep 0 ≤ c < upper ≤ 1"
            )
        slopes = [self.a, *(self.slopes or {}).values()]
        if max(map(abs, [*slopes, self.a * (self.b or 0), self.intercept or 0])) > 1e6:
            raise ValueError(f"{name} has a slope or difficulty that is too large to be real")
        return self


def total_tick(items: Iterable[ItemParameters]) -> Fraction:
    """The step between the totals that these items can give."""
    kinds = {(item.marks or (1,), item.rare_marks) for item in items}
    return tick_of(exact(each) for marks, rare in kinds for each in (*marks, *rare))


class Nodes(_Frozen):
    """The ability points of a pooled calibration."""

    ability: tuple[float, ...]
    prior: tuple[float, ...]
    level_shares: tuple[tuple[float, ...], ...]  # nodes × levels

    @model_validator(mode="after")
    def _every_node_is_described(self) -> Self:
        if not 0 < len(self.ability) == len(self.prior) == len(self.level_shares):
            raise ValueError("`ability`, `prior` and `level_shares` need one entry for each node")
        shares = [share for row in self.level_shares for share in row]
        if min([*self.prior, *shares]) < 0 or not any(self.prior) or not any(shares):
            raise ValueError("the nodes' prior and shares must not be negative or all 0")
        return self


class Population(_Frozen):
    """The normal distribution of ability, in the order of `Calibration.dimensions`."""

    mean: tuple[float, ...]
    sd: tuple[float, ...]
    correlation: tuple[tuple[float, ...], ...]


class PassMark(_Frozen):
    """Cut scores on the total."""

    totals: tuple[int | float, ...]  # the marks that each level above the first needs
    out_of: int | float
    items: tuple[str, ...]  # the calibrated items that the total counts

    def over(self, items: Iterable[ItemParameters]) -> "PassMark | None":
        """The same shares of those of its items that are among these, up to a possible total."""
        own = set(self.items)
        if not (counted := [item for item in items if item.item in own]):
            return None
        out_of, tick = sum(item.outcomes[-1] for item in counted), total_tick(counted)
        shares = [exact(total) / exact(self.out_of) for total in self.totals]
        return PassMark(
            totals=tuple(plain(math.ceil(share * out_of / tick) * tick) for share in shares),
            out_of=plain(Fraction(out_of)),
            items=tuple(item.item for item in counted),
        )

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if not self.totals or any(a > b for a, b in pairwise((1e-9, *self.totals, self.out_of))):
            raise ValueError("the pass mark's `totals` must rise from above 0 to at most `out_of`")
        return self


class Calibration(_Frozen):
    format_version: Literal[1] = 1
    kind: Literal["level_table", "pooled", "irt"]
    method: Literal[
        "imported", "proportions", "pooled", "rasch", "2pl", "3pl", "judged", "labelled"
    ]
    items: tuple[ItemParameters, ...]
    levels: tuple[str, ...] | None = None  # lowest first
    prior: tuple[float, ...] | None = None  # each level's share
    nodes: Nodes | None = None
    dimensions: tuple[str, ...] = ()  # empty for one unnamed ability
    population: Population | None = None
    cuts: tuple[float, ...] | dict[str, float] | None = None
    cut_source: str | None = None  # where the pass mark came from, in words, for appeals
    pass_mark: PassMark | None = None
    topic_correlation: float | None = Field(None, gt=0, lt=1)  # between abilities in two topics
    test_length: PositiveInt | None = None  # the items on each of the pilot's sheets
    provisional: tuple[str, ...] = ()  # why results are provisional; empty when they are not
    pilot: KeptPilot | None = None  # for cross-validation; no decision depends on it

    @property
    def total(self) -> PassMark | None:
        """The pass mark over the items that are here, where one total sets the levels."""
        if self.pass_mark is None or len(self.dimensions) > 1:
            return None
        return self.pass_mark.over(self.items)

    @property
    def is_judged(self) -> bool:
        """Whether it still rests on people's judgement of the items, more than on answers."""
        unrefined = self.method == "labelled" and not any(item.answers for item in self.items)
        return self.method == "judged" or unrefined

    def not_counting(self, names: Collection[str]) -> Self:
        """The same items, with these out of the total unless it would then count nothing."""
        if not names or (mark := self.pass_mark) is None:
            return self
        rest = mark.model_copy(update={"items": tuple(n for n in mark.items if n not in names)})
        return self.model_copy(update={"pass_mark": rest}) if rest.over(self.items) else self

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        if not self.items:
            raise ValueError("a calibration needs at least one item")
        names = [item.item for item in self.items]
        for kind, own in (("item", names), ("level", self.levels), ("dimension", self.dimensions)):
            if twice := [name for name, count in Counter(own or ()).items() if count > 1]:
                raise ValueError(f"the {kind} '{twice[0]}' is named twice")
        if self.kind == "irt":
            self._check_scale()
        else:
            self._check_table()
        return self

    def _check_table(self) -> None:
        levels = len(self.levels or ())
        if levels < 2:
            raise ValueError(f"a {self.kind} calibration needs at least two `levels`")
        if self.prior is not None and (len(self.prior) != levels or min(self.prior) <= 0):
            raise ValueError(f"`prior` needs a share above 0 for each of the {levels} levels")
        if (self.nodes is not None) != (self.kind == "pooled"):
            raise ValueError("a pooled calibration has `nodes`, and no other kind does")
        if self.nodes and any(len(row) != levels for row in self.nodes.level_shares):
            raise ValueError(f"each row of `level_shares` needs {levels} shares")
        width, each = (len(self.nodes.prior), "node") if self.nodes else (levels, "level")
        for item in self.items:
            if len(item.p or ()) != width:
                raise ValueError(f"item '{item.item}' needs {width} chances, one for each {each}")

    def _check_scale(self) -> None:
        known = set(self.dimensions)
        for item in self.items:
            if item.b is None and item.intercept is None:
                raise ValueError(f"item '{item.item}' has neither a difficulty b nor an intercept")
            if item.slopes is None and len(known) <= 1:
                continue
            own = set(item.slopes or [item.dimension])
            if not own <= known:
                raise ValueError(
                    f"item '{item.item}' must be on the calibration's dimensions "
                    f"({', '.join(self.dimensions) or 'there are none'})"
                )
        if (people := self.population) is not None:
            parts = [people.mean, people.sd, people.correlation, *people.correlation]
            if {len(part) for part in parts} != {len(known) or 1} or min(people.sd) <= 0:
                raise ValueError(
                    "`population` needs a mean, an sd above 0 and correlations for each dimension"
                )
