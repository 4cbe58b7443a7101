"""Make an exam's technical report for a period, and keep it."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from cutline.db.columns import new_id
from cutline.engine.explanations import full_test
from cutline.errors import Conflict, InvalidInput
from cutline.marks import plain
from cutline.services.corrections import key_correction
from cutline.services.exams import exams
from cutline.services.exams.versions import Version
from cutline.services.reporting import counts, groups, marks, reports, sittings
from cutline.services.reporting.content import content
from cutline.services.reporting.document import PassMarkInUse, TechnicalReport, VersionReport
from cutline.services.reporting.measuring import Measured, measure, paper_of
from cutline.services.reporting.oversight import oversight
from cutline.services.reporting.scores import scores
from cutline.services.reporting.sittings import Edition, Period, Sitting
from cutline.services.results import holding
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted

# Beyond this many answers, the figures that need them come from a sample of the attempts.
MOST_ANSWERS = 1_000_000
Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]


class Days(Value):
    """In the exam's time zone. An attempt belongs to the day on which it started."""

    first_day: Day = Field(examples=["2027-01-01"])
    last_day: Day = Field(examples=["2027-12-31"], description="It is included.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last_day < self.first_day:
            raise ValueError("the last day comes before the first")
        return self


class MakeReport(Days, JobRequest):
    job_kind = "MakeReport"

    exam_id: str


class MadeReport(Value):
    id: str


def make_report(run: Run, request: MakeReport) -> MadeReport:
    return MadeReport(id=run.write_once(reports.keep, compile_report(run, request), run.stamp))


def compile_report(run: Run, request: MakeReport) -> TechnicalReport:
    exam, now = run.db.read(exams.get, request.exam_id), run.clock()
    if run.db.read(key_correction.unfinished, exam.id):
        raise Conflict(
            "Some attempts are still marked by a key that has been corrected. Finish the "
            "rescoring under Results, and then make the report.",
            code="rescoring_unfinished",
        )
    zone = exam.delivery.time_zone
    period = Period.of(exam.id, request.first_day, request.last_day, zone)
    if not (editions := sittings.read(run.db, exam, period)):
        raise InvalidInput(
            f"Nobody started this exam from {request.first_day} to {request.last_day}. Try-outs "
            "and simulated attempts do not count.",
            code="no_attempts",
        )
    everyone = [each for edition in editions for each in edition.sittings]
    versions: list[VersionReport] = []
    for edition in editions:
        run.report(0.3 + 0.7 * len(versions) / len(editions))
        most = max(MOST_ANSWERS * len(edition.sittings) // len(everyone), MOST_ANSWERS // 5)
        versions.append(_version(run, period, edition, most))
    notes = []
    if now < period.end:
        notes.append("The period had not ended when this report was made.")
    if run.db.read(holding.of, exam.id, now).results_held:
        notes.append("It counts results that had not yet been released to the candidates.")
    return TechnicalReport(
        id=new_id(),
        exam_id=exam.id,
        title=exam.title,
        first_day=request.first_day,
        last_day=request.last_day,
        time_zone=zone,
        made_at=now,
        notes=notes,
        turnout=counts.turnout(everyone),
        outcomes=counts.outcomes(editions),
        versions=versions,
    )


def _version(run: Run, period: Period, edition: Edition, most_answers: int) -> VersionReport:
    version = edition.version
    first = [each for each in edition.sittings if each.first and each.finished]
    marked = marks.read(run.db, version, first, most_answers)
    found = measure(version, first, marked)
    return VersionReport(
        version=edition.numbers[0],
        version_id=edition.ids[0],
        corrected_as=list(edition.numbers[1:]),
        published_at=edition.published_at,
        paper=paper_of(version),
        description=_description(version),
        notes=list(_notes(version, first, marked, found)),
        turnout=counts.turnout(edition.sittings),
        pass_mark=_pass_mark(version),
        outcomes=counts.outcomes([edition]),
        scores=scores(version, first, found),
        lengths=counts.lengths(first, version.max_items),
        groups=groups.compare(version, first),
        oversight=run.db.read(oversight, period, edition),
        content=content(version, marked, found, groups.named_groups(first)),
    )


def _description(version: Version) -> str:
    held, length = len(version.blueprint.items), counted(version.max_items, "question")
    drawn = f"{length} drawn at random from {held:,}" if version.max_items < held else length
    return {
        "same": f"Everyone was given the same {length}.",
        "random_set": f"Each candidate was given {drawn}.",
        "early_finish": f"Each candidate had up to {drawn}, in random order, and stopped once "
        "the level that all of them would give was clear.",
        "adaptive": f"Each candidate was given up to {length}, chosen from {held:,} by their "
        "answers so far.",
    }[paper_of(version)]


def _notes(
    version: Version, first: Sequence[Sitting], marked: marks.Marked, found: Measured
) -> Iterator[str]:
    yield from version.blueprint.form.facts.provisional
    if found.cut_off:
        yield (
            "Reliability, consistency and discrimination leave out "
            f"{counted(found.cut_off, 'attempt')} that stopped before the end, as questions never "
            "reached would flatter them. The mean counts those as wrong, as the results do."
        )
    if marked.sampled:
        yield (
            f"Reliability, topics and questions rest on {marked.answers.people:,} of the "
            f"{len(first):,} first attempts, chosen at random."
        )
    if version.blueprint.form.facts.ends_when_clear and 0 < found.people < marked.answers.people:
        yield f"The estimated scores rest on {found.people:,} first attempts, chosen at random."
    if version.procedure and found.people:
        yield "The estimates hold as far as the exam's calibration describes these candidates."


def _pass_mark(version: Version) -> PassMarkInUse | None:
    blueprint, procedure = version.blueprint, version.procedure
    if not blueprint.levels:
        return None
    source = (blueprint.cut_source or "No source was recorded").removesuffix(".") + "."
    totals = out_of = None
    if needed := blueprint.form.facts.pass_marks:
        totals, out_of = [plain(each) for each in needed.totals], plain(needed.out_of)
    elif procedure and (words := full_test(procedure)) and (total := procedure.calibration.total):
        totals, out_of, source = list(total.totals), total.out_of, f"{source} {words}"
    return PassMarkInUse(
        levels=blueprint.levels,
        totals=totals,
        out_of=out_of,
        source=source[:1].upper() + source[1:],
        study=blueprint.standard,
    )
