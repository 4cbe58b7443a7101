"""The pass mark that a finished study gives an exam, and whether a version may cite the study.

One rule decides: a version cites a study only while the panel's ratings of the questions that it
scores add up to the very pass mark that it has.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from sqlalchemy import Connection

from cutline.db.database import off_loop
from cutline.db.tables.standards import citations
from cutline.engine import Calibration, angoff
from cutline.engine.angoff import Ratings, Recommendation
from cutline.engine.model.calibration import total_tick
from cutline.errors import Conflict, InvalidInput
from cutline.marks import exact, tick_of, written
from cutline.services.banks import item_versions
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams.blueprint import Blueprint, Citation
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.paper_marks import Paper, cut_source_of, standard_in_words
from cutline.services.standards import rounds, studies
from cutline.services.standards.figures import Round
from cutline.services.standards.studies import Study
from cutline.wording import listed

_SHARE_STEP = Fraction(1, 10_000)


class DoesNotApply(InvalidInput):
    code = "standard_does_not_apply"


@dataclass(frozen=True)
class Test:
    """What a pass mark is a total of."""

    chances: dict[str, Fraction]  # each scored question's, of being on a paper
    worths: dict[str, Fraction]
    tick: Fraction | None  # None where papers differ in worth, and so are held to a share

    @classmethod
    def of_fixed(cls, form: Fixed) -> Self:
        paper = Paper.of(form)
        names = [name for each in form.testlets for name in each.items]
        strata = paper.by_topic or [(names, form.length)]
        chances = {name: Fraction(number, len(own)) for own, number in strata for name in own}
        worths = {name: Fraction(form.worth(name)) for name in chances}
        return cls(chances, worths, None if paper.varies else form.tick)

    @classmethod
    def of_calibration(cls, calibration: Calibration) -> Self:
        if len(calibration.dimensions) > 1:
            raise DoesNotApply("The exam decides on several dimensions, and not on one total.")
        total = calibration.total
        counted = set(total.items) if total else None
        items = [each for each in calibration.items if counted is None or each.item in counted]
        worths = {each.item: each.outcomes[-1] for each in items}
        return cls(dict.fromkeys(worths, Fraction(1)), worths, total_tick(items))


@dataclass(frozen=True)
class Mark:
    found: Recommendation
    needed: Fraction  # rounded up
    tick: Fraction | None

    @property
    def cut_score(self) -> str:
        """As a share, so that it keeps its meaning on a later version of another length."""
        percent = 100 * self.needed / self.found.out_of
        for places in range(2, 9):
            cut = Fraction(math.floor(percent * 10**places), 10**places)
            if not self.tick or (percent - cut) * self.found.out_of / 100 < self.tick:
                break
        return f"{float(cut):.12g}%"


@dataclass(frozen=True)
class Standard:
    study: Study
    result: Round
    rated: dict[str, ItemVersion]
    ratings: Ratings

    def mark_on(self, test: Test, versions: Mapping[str, ItemVersion]) -> Mark:
        if unrated := [name for name in test.chances if name not in self.rated]:
            raise DoesNotApply(f"The panel did not rate {listed(unrated)}.")
        if replaced := [
            name
            for name, worth in test.worths.items()
            if studies.change_to(self.rated[name], versions[name]) == "replaced"
            or worth != self.rated[name].item.marks
        ]:
            raise DoesNotApply(
                f"The panel rated {listed(replaced)} with other options, answers or marks."
            )
        worths = [each.item.marks for each in self.rated.values()]
        chances = [test.chances.get(name, Fraction()) for name in self.rated]
        found = angoff.recommend(self.ratings, worths, chances)
        if not found.marks:
            raise DoesNotApply("The panel rated every one of these questions at zero.")
        step = test.tick or found.out_of * _SHARE_STEP
        return Mark(found, math.ceil(found.marks / step) * step, test.tick)

    def cited_in(self, blueprint: Blueprint, versions: Mapping[str, ItemVersion]) -> Blueprint:
        test, needed, words = _pass_mark_of(blueprint)
        mark = self.mark_on(test, versions)
        found = mark.found
        # Finer shares on a corrected question do not lower a mark that was rightly rounded up.
        tick = tick_of(m for name in test.chances for m in self.rated[name].item.possible_marks())
        as_rated = test.tick and math.ceil(found.marks / tick) * tick
        if needed not in (mark.needed, as_rated):
            raise DoesNotApply(
                f"On these questions its pass mark is {written(mark.needed)} of "
                f"{written(found.out_of)} marks, and the exam's is {written(needed)}."
            )
        assert self.study.finished_at is not None
        citation = Citation(
            id=self.study.id,
            title=self.study.title,
            finished_at=self.study.finished_at,
            panellists=len(found.totals),
            recommended=float(found.marks),
            out_of=float(found.out_of),
            standard_error=found.standard_error,
            agreement=self.result.agreement.value,
            edited_since=tuple(
                name for name in test.chances if studies.change_to(self.rated[name], versions[name])
            ),
        )
        source = words + _in_words(citation, several=len(blueprint.levels) > 2)
        return blueprint.model_copy(update={"standard": citation, "cut_source": source})


def load(conn: Connection, study_id: str) -> Standard:
    study = studies.get(conn, study_id)
    if study.round is not None:
        raise Conflict(
            "The study has no pass mark until its second round is closed.", code="study_unfinished"
        )
    result = rounds.closed(conn, study_id)[-1]
    table = rounds.table_of(conn, result.number, [each.id for each in result.panellists])
    return Standard(study, result, studies.as_rated(conn, study_id), table)


def kept(
    conn: Connection,
    citation: Citation | None,
    blueprint: Blueprint,
    new: Mapping[str, ItemVersion],
) -> tuple[Blueprint, list[str]]:
    """The blueprint that follows one with this citation, and a warning if it cannot have it too.

    `new` may leave out any item version that is stored.
    """
    if citation is None:
        return blueprint, []
    versions = {
        name: new.get(name) or item_versions.load(conn, version_id)
        for name, version_id in blueprint.items.items()
    }
    try:
        return off_loop(load(conn, citation.id).cited_in, blueprint, versions), []
    except DoesNotApply as reason:
        warning = f"The pass mark no longer cites the study “{citation.title}”. {reason.message}"
        return _uncited(blueprint), [warning]


def record(conn: Connection, version_id: str, blueprint: Blueprint) -> None:
    if blueprint.standard:
        study = studies.lock(conn, blueprint.standard.id)  # it may have been deleted meanwhile
        conn.execute(citations.insert().values(version_id=version_id, standard_id=study.id))


def _uncited(blueprint: Blueprint) -> Blueprint:
    if blueprint.standard is None:
        return blueprint
    form = blueprint.form
    source = cut_source_of(form) if isinstance(form, Fixed) else form.calibration.cut_source
    return blueprint.model_copy(update={"standard": None, "cut_source": source})


def _pass_mark_of(blueprint: Blueprint) -> tuple[Test, Fraction, str]:
    """With more than two levels, it is the mark that the second one needs."""
    form = blueprint.form
    if isinstance(form, Fixed):
        if not form.totals:
            raise DoesNotApply("The exam has no pass mark.")
        return Test.of_fixed(form), Fraction(form.totals[0]), standard_in_words(form)
    # A dropped item leaves the mark the same share of the rest, which is still the study's.
    calibration = form.calibration
    total, now = calibration.total, calibration.not_counting(form.dropped).total
    if not (total and now) or form.design.ability.cuts not in (None, calibration.cuts):
        raise DoesNotApply("The exam's levels do not come from a total of marks.")
    marks = ", ".join(map(written, now.totals))
    words = f"a total of {marks} marks out of {written(now.out_of)} on the full test"
    return Test.of_calibration(calibration), exact(total.totals[0]), words


def _in_words(citation: Citation, *, several: bool) -> str:
    day = citation.finished_at
    agreement = "" if citation.agreement is None else f", agreement {citation.agreement:.2f}"
    edited = listed(citation.edited_since)
    return (
        f". {'The lowest was set' if several else 'Set'} by the standard-setting study "
        f"“{citation.title}” (modified Angoff, {citation.panellists} panellists, finished "
        f"{day.day} {day:%b %Y}), which recommended {written(citation.recommended)} of "
        f"{written(citation.out_of)} marks (standard error {citation.standard_error:.2f}"
        f"{agreement})"
        + (". No study set the higher ones" if several else "")
        + (f". Reworded or given another key since: {edited}" if edited else "")
    )
