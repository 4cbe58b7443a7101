"""A closed round's figures, each with the sentence that explains it."""

import math
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction

import numpy as np
from pydantic import Field

from cutline.engine import angoff
from cutline.engine.angoff import FEWEST_FOR_AGREEMENT, FEWEST_PEOPLE, Ratings, Recommendation
from cutline.marks import tick_of, written
from cutline.services.standards.evidence import Evidence
from cutline.services.standards.panel import Panellist
from cutline.services.standards.studies import Question
from cutline.services.values import Value

# Koo & Li's (2016) words for an intraclass correlation, and where each begins.
_AGREEMENT = ((0.9, "excellent"), (0.75, "good"), (0.5, "moderate"), (0.0, "poor"))


class StudyFigure(Value):
    value: float | None = Field(description="Null where there is too little to go by.")
    meaning: str = Field(description="What it says, or what it would need, in plain words.")


class Vote(Value):
    id: str
    name: str
    marks: float = Field(description="The sum of their ratings: their own pass mark.")


class RatedQuestion(Value):
    item: str
    worth: float
    mean: float = Field(description="The panel's, in marks.")
    ratings: list[float] = Field(description="In marks, lowest first, so that they name nobody.")
    answers: int = Field(description="Real answers that could be used.")
    share_right: float | None = Field(description="The share of the marks that those earned.")


class Round(Value):
    number: int
    closed_at: datetime
    out_of: float
    recommended: float = Field(description="The mean of the panellists' totals, unrounded.")
    recommended_exactly: str = Field(description="The same as a fraction, such as `587/5`.")
    pass_mark: StudyFigure = Field(description="In marks, on a paper of all the study's questions.")
    standard_error: StudyFigure = Field(description="In marks.")
    agreement: StudyFigure = Field(description="ICC(2,k), for the panel's mean ratings.")
    single_agreement: float | None = Field(description="ICC(2,1), for one panellist's.")
    pass_rate: StudyFigure
    panellists: list[Vote]
    left_out: list[str] = Field(description="The names of those who had not finished.")
    questions: list[RatedQuestion]


def of_round(
    number: int,
    questions: Sequence[Question],
    members: Sequence[Panellist],
    ratings: Ratings,
    evidence: Sequence[Evidence],
    now: datetime,
) -> Round:
    """`ratings` are those of the members who have finished."""
    worths = [each.worth for each in questions]
    found, agreed = angoff.recommend(ratings, worths), angoff.agreement(ratings, worths)
    rated = _rated(questions, ratings, evidence)
    counting = [each for each in members if each.finished]
    return Round(
        number=number,
        closed_at=now,
        out_of=float(found.out_of),
        recommended=float(found.marks),
        recommended_exactly=str(found.marks),
        pass_mark=_pass_mark(found, tick_of(each.step for each in questions)),
        standard_error=_standard_error(found),
        agreement=_agreement(agreed, len(questions)),
        single_agreement=agreed.single if agreed else None,
        pass_rate=_pass_rate(found, rated, evidence),
        panellists=[
            Vote(id=each.id, name=each.name, marks=float(total))
            for each, total in zip(counting, found.totals, strict=True)
        ],
        left_out=[each.name for each in members if not each.finished],
        questions=rated,
    )


def _rated(
    questions: Sequence[Question], ratings: Ratings, evidence: Sequence[Evidence]
) -> list[RatedQuestion]:
    counts = np.array([each.answers for each in evidence])
    rated = []
    for column, (question, own) in enumerate(
        zip(questions, zip(*ratings, strict=True), strict=True)
    ):
        fullest = int(counts[:, column].argmax())
        answers, earned = int(counts[fullest, column]), evidence[fullest].earned[:, column]
        enough = answers >= FEWEST_PEOPLE
        rated.append(
            RatedQuestion(
                item=question.name,
                worth=float(question.worth),
                mean=float(sum(own) / len(own)),
                ratings=sorted(map(float, own)),
                answers=answers,
                share_right=float(np.nanmean(earned)) / float(question.worth) if enough else None,
            )
        )
    return rated


def _pass_mark(found: Recommendation, tick: Fraction) -> StudyFigure:
    needed = math.ceil(found.marks / tick) * tick
    rounding = (
        "which needs no rounding"
        if needed == found.marks
        else f"rounded up to {written(needed)}, the lowest possible total that reaches it"
    )
    return StudyFigure(
        value=float(needed),
        meaning=f"The panel expects a barely qualified candidate to earn {written(found.marks)} "
        f"of {written(found.out_of)} marks ({float(found.marks / found.out_of):.1%}), {rounding}.",
    )


def _standard_error(found: Recommendation) -> StudyFigure:
    return StudyFigure(
        value=found.standard_error,
        meaning=f"The mark of a panel of {len(found.totals)} such people typically lies about "
        f"{found.standard_error:.2f} marks from the one that a very large panel would set.",
    )


def _agreement(agreed: angoff.Agreement | None, questions: int) -> StudyFigure:
    if agreed is None:
        why = (
            f"It takes at least {FEWEST_FOR_AGREEMENT} questions to measure agreement."
            if questions < FEWEST_FOR_AGREEMENT
            else "Agreement cannot be measured, as each panellist rated every question alike."
        )
        return StudyFigure(value=None, meaning=why)
    word = next(word for least, word in _AGREEMENT if round(agreed.panel, 2) >= least)
    return StudyFigure(
        value=agreed.panel,
        meaning="On a scale from 0 to 1, this is how closely another panel's mean ratings of the "
        f"questions would match this one's: {word}, where 0.75 or more is good.",
    )


def _pass_rate(
    found: Recommendation, rated: Sequence[RatedQuestion], evidence: Sequence[Evidence]
) -> StudyFigure:
    best = max(evidence, key=lambda each: int(each.full_papers.sum()))
    full = best.full_papers
    if (people := int(full.sum())) < FEWEST_PEOPLE:
        return StudyFigure(
            value=None,
            meaning=f"A pass rate needs at least {FEWEST_PEOPLE} people who sat these questions "
            f"in a fixed exam or a pilot, and there {'is' if people == 1 else 'are'} {people}. "
            "Adaptive exams, early finishes and retakes would mislead, so they are not used.",
        )
    means = np.array([each.mean for each in rated])
    error = found.standard_error / float(found.marks) if found.marks else 0.0
    rate, low, high = (
        angoff.pass_rate(best.earned[full], best.on_paper[full], means, shift)
        for shift in (0.0, error, -error)
    )
    partial = "" if best.on_paper[full].all() else " Each is judged on the questions that they had."
    spread = f"from {low:.0%} to {high:.0%}" if f"{low:.0%}" != f"{high:.0%}" else "as many"
    return StudyFigure(
        value=rate,
        meaning=f"Of {people:,} {best.source}, {rate:.0%} would pass at this mark, and {spread} "
        f"if it were one standard error higher or lower.{partial}",
    )
