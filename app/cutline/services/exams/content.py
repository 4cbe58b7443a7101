"""What staff choose when they publish."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator

from cutline.engine import Design
from cutline.engine.design.leaning import WorseMistake
from cutline.engine.early_finish.rule import EarlyFinish
from cutline.services.exams.blueprint import Marking
from cutline.services.exams.presets import PresetName
from cutline.services.values import Name, Value
from cutline.wording import listed

Wanted = Annotated[int, Field(ge=0, le=100_000)] | Annotated[float, Field(ge=0, le=100_000)]


class AdaptiveChoices(Value):
    design: Design | None = Field(None, description="For an adaptive exam. Every key is optional.")
    cut_scores: tuple[float | str, ...] = Field(
        (),
        max_length=50,
        description='Totals such as 117, or shares such as "70%", lowest first. For a fixed exam, '
        "or an adaptive one that is pooled or on a, b, c parameters, where they count over the "
        "whole bank.",
    )
    include_withheld: tuple[str, ...] = Field(
        (), description="Items to use although the calibration found that they work backwards."
    )
    worse_mistake: WorseMistake | None = Field(
        None,
        description="An adaptive exam asks for more evidence before it risks this one. By "
        "default `false_pass` under the certification preset, and otherwise `neither`.",
    )
    topics: dict[Name, Wanted] | None = Field(
        None,
        max_length=1000,
        examples=[{"algebra": 3}],
        description="How many questions to draw from each topic; in an adaptive exam, each one's "
        "share of the test. A topic with 0, or not named, is left out. Questions that have no "
        "topic are under `(no topic)`.",
    )
    items: tuple[Name, ...] | None = Field(
        None, min_length=1, description="Only these questions: in a fixed exam, in this order."
    )

    @model_validator(mode="after")
    def _chosen_one_way(self) -> Self:
        if self.topics and self.items:
            raise ValueError("Choose by `topics` or by `items`, not both.")
        if self.topics and not any(self.topics.values()):
            raise ValueError("At least one topic needs a number above 0.")
        if twice := [name for name, count in Counter(self.items or ()).items() if count > 1]:
            raise ValueError(f"`items` names a question twice: {listed(twice)}.")
        return self


class Choices(AdaptiveChoices):
    calibration_id: str | None = Field(None, description="Makes an adaptive exam.")
    preset: PresetName | None = Field(
        None, description="Sets how sure the exam is, where `design` does not."
    )
    trial_rate: float = Field(
        0.0, ge=0, le=1, description="Unscored, uncalibrated items to give for each scored one."
    )
    bank_id: str | None = Field(None, description="Makes a fixed exam or pilot.")
    levels: tuple[Name, ...] = Field((), description="A fixed exam's levels, lowest first.")
    item_count: int | None = Field(
        None, ge=1, description="Give each examinee of a fixed exam a random subset of this size."
    )
    early_finish: EarlyFinish | None = Field(
        None,
        description="Give a fixed exam's questions in random order, and end once the full test's "
        "level is clear. `{}` takes the default risks.",
    )
    topic_marks: dict[Name, str] = Field(
        {},
        max_length=1000,
        examples=[{"algebra": "80%"}],
        description="The share of a topic's marks that mastering it takes, where that is not the "
        "exam's. It changes nobody's level.",
    )
    marking: Marking | None = Field(
        None, description="`cutline` by default; `caller` for a bank without text."
    )


class Content(Choices):
    """What an exam version is made from."""

    @model_validator(mode="after")
    def _adaptive_or_fixed(self) -> Self:
        if (self.calibration_id is None) == (self.bank_id is None):
            raise ValueError("Give either calibration_id (adaptive) or bank_id (fixed).")
        if self.calibration_id is not None and (self.levels or self.item_count):
            raise ValueError("levels and item_count are for a fixed exam (bank_id).")
        if self.bank_id and self.topics:
            if any(number % 1 for number in self.topics.values()):
                raise ValueError("A fixed exam needs a whole number for each topic.")
            if self.item_count not in (None, total := round(sum(self.topics.values()))):
                raise ValueError(f"The topics add up to {total}, so leave out item_count.")
        if self.early_finish and not (self.bank_id and self.cut_scores):
            raise ValueError("early_finish is for a fixed exam (bank_id) with cut_scores.")
        if self.topic_marks and self.bank_id and not self.cut_scores:
            raise ValueError("topic_marks need cut_scores: a pilot gives no results.")
        adaptive = self.design or self.preset or self.trial_rate or self.include_withheld
        if self.bank_id is not None and (adaptive or self.worse_mistake):
            raise ValueError(
                "design, preset, worse_mistake, trial_rate and include_withheld need a "
                "calibration_id."
            )
        return self
