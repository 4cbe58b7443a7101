"""Recompute every stored decision from its answers and the exam version that it names."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import attempts, reopened_steps, results
from cutline.db.tables.exams import exam_versions, exams
from cutline.errors import InvalidInput
from cutline.items.item import Answer, Item
from cutline.marks import Mark, plain, written
from cutline.services.attempts import marks, progress, store
from cutline.services.attempts.free import paper as papers
from cutline.services.attempts.model import Step
from cutline.services.banks import item_versions
from cutline.services.corrections import corrected_versions
from cutline.services.exams import versions
from cutline.services.exams.kinds.kind import TIME_UP, Outcome, TopicResult
from cutline.services.results.in_bulk import pages
from cutline.services.results.in_bulk.pages import Answered, Reader
from cutline.services.results.recomputing import (
    BRIEFLY,
    CUT_SHORT,
    SETTLED,
    Grounds,
    Page,
    Supported,
    evidence_of,
    judged_all,
    marked_for,
)

# Sums of floating-point numbers differ a little between processors.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Finding:
    attempt_id: str | None  # None where the fault lies in an exam version
    revision: int | None
    detail: str


@dataclass
class Verification:
    attempts: int = 0
    verified: int = 0  # decisions that came out as they are stored
    mismatches: list[Finding] = field(default_factory=list)
    settlements: list[Finding] = field(default_factory=list)  # levels that a person chose
    unverifiable: list[Finding] = field(default_factory=list)  # for want of an answer or a mark
    # Typed answers from before the rules of marking changed, which today's would mark otherwise.
    marked_otherwise: list[Finding] = field(default_factory=list)


class _Misfit(NamedTuple):
    """A stored mark that is not the one that its answer gets today."""

    name: str
    # These are known only where other rules of marking could explain it.
    was: str | None = None
    now: str | None = None  # None too if today's rules cannot read the answer


class _Page(Page):
    __slots__ = ("misfits",)

    def __init__(self, step: Step) -> None:
        super().__init__(step)
        self.misfits: list[_Misfit] | None = None  # until it has been checked


class _Decision(NamedTuple):
    row: Row  # of `results`
    stored: Outcome
    pages: Sequence[Page]
    grounds: Grounds


def verify(db: Reads, report: Callable[[float], None] = lambda share: None) -> Verification:
    total = db.read(lambda conn: conn.execute(select(func.count(attempts.c.id))).scalar_one())
    found, after, reader = Verification(), "", Reader(_Page)
    while after := db.read(_verify_some, after, reader, found):
        report(min(1.0, found.attempts / max(total, 1)))
    for bank_id in db.read(lambda conn: conn.scalars(select(exams.c.bank_id).distinct()).all()):
        found.mismatches += db.read(_uncorrected_versions, bank_id)
    return found


def _uncorrected_versions(conn: Connection, bank_id: str) -> list[Finding]:
    found = []
    for version_id, name in corrected_versions.missed(conn, bank_id):
        query = select(exams.c.title, exam_versions.c.number).join_from(exam_versions, exams)
        title, number = conn.execute(query.where(exam_versions.c.id == version_id)).one()
        detail = f"version {number} of {title} has the old key of {name}: correct it again"
        found.append(Finding(None, None, detail))
    return found


def _verify_some(conn: Connection, after: str, reader: Reader[_Page], found: Verification) -> str:
    """Returns the last id read, which is empty at the end."""
    query = BRIEFLY.where(attempts.c.id > after).order_by(attempts.c.id)
    rows = conn.execute(query.limit(pages.ATTEMPTS_PER_READ)).all()
    for few in pages.short_runs(rows):
        given = reader.of(pages.texts(conn, [row.id for row in few]))
        decisions = _decisions(conn, few, given)
        every = [each for row in few for each in decisions[row.id]]
        topics = any(_has_topics(each.stored) for each in every)
        ours = iter(_judged([each.grounds for each in every], topics))
        for attempt in few:
            own = decisions[attempt.id]
            _verify_marks(conn, attempt, given.get(attempt.id, pages.NOTHING), found)
            for fault in _wrong_level(conn, attempt, own):
                found.mismatches.append(Finding(attempt.id, None, fault))
            for decision in own:
                _verify_decision(conn, attempt, decision, next(ours), found)
    found.attempts += len(rows)
    return rows[-1].id if rows else ""


def _judged(every: Sequence[Grounds], topics: bool) -> Sequence[Supported | InvalidInput]:
    """The engine refuses all for one mark that its item cannot give, so then each goes alone."""
    try:
        return judged_all(every, topics=topics)
    except InvalidInput as refusal:
        if len(every) == 1:
            return [refusal]
    return [_judged([each], topics)[0] for each in every]


def _decisions(
    conn: Connection, few: Sequence[Row], given: dict[str, Answered[_Page]]
) -> dict[str, list[_Decision]]:
    """Of attempts that follow each other in order of id."""
    by_id, span = {row.id: row for row in few}, (few[0].id, few[-1].id)
    kept = reopened_steps.c.attempt_id
    reopened = set(conn.scalars(select(kept).distinct().where(kept.between(*span))))
    query = select(*(column for column in results.c if column is not results.c.created_at))
    query = query.where(results.c.attempt_id.between(*span)).order_by(*results.primary_key)
    found = defaultdict(list)
    for row in conn.execute(query).all():
        if not (attempt := by_id.get(row.attempt_id)):
            continue
        then: Sequence[Page] = given.get(attempt.id, pages.NOTHING).pages
        if attempt.id in reopened:
            earlier = papers.before_reopening(conn, store.get(conn, attempt.id), row.revision)
            then = list(map(Page, earlier)) or then
        stored, then = Outcome.model_validate_json(row.outcome), then[: row.step_count]
        version = versions.load(conn, row.version_id)
        # Only a fixed exam gives a result when its time runs out.
        timed_out = stored.reason == TIME_UP and not version.blueprint.form.facts.adapts
        evidence = evidence_of(conn, version, then, row.revision)
        grounds = Grounds(attempt, version, evidence, len(then), timed_out)
        found[attempt.id].append(_Decision(row, stored, then, grounds))
    return found


def _verify_decision(
    conn: Connection,
    attempt: Row,
    decision: _Decision,
    now: Supported | InvalidInput,
    found: Verification,
) -> None:
    row, stored, _, grounds = decision
    finding = partial(Finding, attempt.id, row.revision)
    if isinstance(now, InvalidInput):
        found.mismatches.append(finding(f"its marks give no decision: {now.message}"))
        return
    in_grid = _wrong_in_grid(stored, row)
    if stored.reason == SETTLED and row.actor:
        found.settlements.append(finding(f"{stored.level}, by {row.actor}"))
        # A person chose the level, but not the standings. How the attempt had ended is not kept.
        either = now, *judged_all([grounds._replace(timed_out=True)])
        wrong = [_wrong_topics(stored, each.outcome) or in_grid for each in either]
        if all(wrong) and not _lost_marks(conn, attempt, decision):
            found.mismatches.append(finding("; ".join(wrong[0])))
        return
    ours = vars(now.outcome) if now.outcome else {}
    faults = [
        f"{name} is stored as {value} but comes out as {ours.get(name)}"
        for name, value in vars(stored).items()
        if name != "topics" and value != ours.get(name) and not _close(value, ours.get(name))
    ] + (_wrong_topics(stored, now.outcome) or in_grid)
    if now.step_count != row.step_count:
        faults.insert(0, f"it rests on {row.step_count} steps, but {now.step_count} are stored")
    if stored.reason == CUT_SHORT and not row.actor:
        faults.append("nobody is named as having cut it short")
    if not faults:
        found.verified += 1
    elif lost := _lost_marks(conn, attempt, decision):
        found.unverifiable.append(finding(lost))
    else:
        found.mismatches.append(finding("; ".join(faults)))


def _has_topics(stored: Outcome) -> bool:
    """Release 0.1.0 stored none."""
    return "topics" in stored.model_fields_set


def _wrong_topics(stored: Outcome, ours: Outcome | None) -> list[str]:
    if not _has_topics(stored):
        return []
    theirs, right = stored.topics, ours.topics if ours else {}
    return [
        f"{topic} is stored as {_topic_in_words(theirs.get(topic))} "
        f"but comes out as {_topic_in_words(right.get(topic))}"
        for topic in theirs | right
        if topic not in theirs or topic not in right or vars(theirs[topic]) != vars(right[topic])
    ]


def _wrong_in_grid(stored: Outcome, decision: Row) -> list[str]:
    if decision.standings == progress.standings_for_grid(stored):
        return []
    return ["its standings in a class's grid are not those of its result"]


def _topic_in_words(own: TopicResult | None) -> str:
    return f"{own.standing} ({plain(own.score)} of {plain(own.out_of)})" if own else "missing"


def _verify_marks(
    conn: Connection, attempt: Row, given: Answered[_Page], found: Verification
) -> None:
    for number, page in zip(*given, strict=True):
        if page.misfits is None:
            page.misfits = list(_misfits(conn, page.step))
        for name, was, now in page.misfits:
            place, finding = f"{name} in step {number}", partial(Finding, attempt.id, None)
            if not (attempt.marks_check and was):
                found.mismatches.append(finding(f"the mark of {place} does not fit its answer"))
            elif now is None:
                detail = f"today's rules cannot read the answer to {place}"
                found.unverifiable.append(finding(detail))
            else:
                detail = f"{place} was marked {was}, and would now be {now}"
                found.marked_otherwise.append(finding(detail))


def _misfits(conn: Connection, step: Step) -> Iterator[_Misfit]:
    for shown in step.shown.items if step.answers else ():
        assert step.answers is not None
        if shown.name not in step.answers or shown.name not in (step.marks or {}):
            yield _Misfit(shown.name)
            continue
        stored = list(marks.stored_marks(step, shown))
        # A typed answer's replaced marks may follow older rules. Old results vouch for them.
        is_typed = item_versions.load(conn, shown.version_id).item.has_typed_answers
        for version_id, mark in stored[-1:] if is_typed else stored:
            item = item_versions.load(conn, version_id).item
            today = marks.mark_afresh(item, step, shown)
            if (today or 0) == mark:
                continue
            if _open_to_rules(item, step.answers[shown.name], mark):
                now = None if today is None else _in_words(today, item)
                yield _Misfit(shown.name, _in_words(mark, item), now)
            else:
                yield _Misfit(shown.name)


def _in_words(mark: Mark, item: Item) -> str:
    if 0 < mark < item.marks:
        return f"{written(mark)} of {written(item.marks)}"
    return "right" if mark else "wrong"


def _open_to_rules(item: Item, answer: Answer, mark: Mark) -> bool:
    """No rules differ over a chosen option, a blank, or the very text of the key."""
    return (
        item.has_typed_answers
        and answer is not None
        and (mark == item.marks or answer not in item.key)
    )


def _wrong_level(conn: Connection, attempt: Row, decisions: Sequence[_Decision]) -> Iterator[str]:
    """Lists and charts read the level from the attempt's own row."""
    if [each.row.revision for each in decisions] != list(range(1, attempt.revision + 1)):
        yield f"it should have {attempt.revision} results, but {len(decisions)} are stored"
        return
    stands = (
        attempt.status == "finished" and versions.load(conn, attempt.version_id).blueprint.levels
    )
    level = decisions[-1].stored.level if decisions else "missing"
    if attempt.level != (level if stands else None):
        yield f"it is listed at level {attempt.level}, but its result is {level}"


def _lost_marks(conn: Connection, attempt: Row, decision: _Decision) -> str | None:
    """Why a mark is beyond recall. Release 0.1.0 stored none by a corrected key."""
    load, newest = partial(item_versions.load, conn), versions.load(conn, attempt.version_id)
    marked = marked_for(conn, decision.row, [page.step for page in decision.pages])
    if marked.version.blueprint.marking != "cutline":
        return None
    for step in marked.steps:
        for shown in step.shown.items:
            key_id, newest_id = (
                version.blueprint.items[shown.name] for version in (marked.version, newest)
            )
            if step.answers is None and shown.version_id != newest_id:
                return "typed answers were erased"
            has_options = load(shown.version_id).item.options
            if not has_options and marks.stored_mark(load, step, shown, key_id) is None:
                return f"the mark of {shown.name} by its corrected key was never stored"
    return None


def _close(stored: object, ours: object) -> bool:
    if isinstance(stored, dict) and isinstance(ours, dict):
        return stored.keys() == ours.keys() and all(_close(v, ours[k]) for k, v in stored.items())
    if isinstance(stored, float) and isinstance(ours, float):
        return math.isclose(stored, ours, abs_tol=TOLERANCE)
    return stored == ours
