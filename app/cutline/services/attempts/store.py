"""Read and write the rows of one attempt. Every answer runs these, so they are built once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, bindparam, null, select

from cutline.db.prepared import Prepared
from cutline.db.statements import locked, one
from cutline.db.tables.attempts import attempts, results
from cutline.db.tables.attempts import steps as step_table
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.errors import NotFound
from cutline.marks import from_stored, to_stored
from cutline.services.attempts.entry.identities import OWN_REALM
from cutline.services.attempts.model import (
    Attempt,
    Examinee,
    Launch,
    Remark,
    Result,
    Shown,
    Step,
)
from cutline.services.exams import versions
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.kinds.kind import Outcome

ATTEMPTS = (
    select(
        attempts,
        *exams.c["title", "delivery", "released_at", "last_closed_at", "stopped_at"],
        *enrolments.c["examinee_id", "extra_minutes", "resume_code"],
        *examinees.c["identifier", "name", "verified", "realm", "email", "group_name"],
    )
    .join_from(attempts, exams, exams.c.id == attempts.c.exam_id)
    .join(enrolments, enrolments.c.id == attempts.c.enrolment_id)
    .join(examinees, examinees.c.id == enrolments.c.examinee_id)
)
_COLUMNS = [str(name) for name in ATTEMPTS.selected_columns.keys()]  # noqa: SIM118
_BY_ID = ATTEMPTS.where(attempts.c.id == bindparam("key"))
_BY_TOKEN = ATTEMPTS.where(attempts.c.token == bindparam("key"))
_GET_BY_ID, _LOCKED_BY_ID = Prepared(_BY_ID), Prepared(locked(_BY_ID, attempts))
_GET_BY_TOKEN, _LOCKED_BY_TOKEN = Prepared(_BY_TOKEN), Prepared(locked(_BY_TOKEN, attempts))
_CHANGE = attempts.update().where(attempts.c.id == bindparam("key"))

# One statement, so that the attempt and its step agree even without a snapshot.
_WITH_LAST_STEP = (
    ATTEMPTS.add_columns(*step_table.c)
    .outerjoin(step_table, step_table.c.attempt_id == attempts.c.id)
    .order_by(step_table.c.number.desc())
    .limit(1)
)
_PLACE_BY_ID = Prepared(_WITH_LAST_STEP.where(attempts.c.id == bindparam("key")))
_PLACE_BY_TOKEN = Prepared(_WITH_LAST_STEP.where(attempts.c.token == bindparam("key")))

_STEPS_OF = select(step_table).where(step_table.c.attempt_id == bindparam("key"))
_STEPS = Prepared(_STEPS_OF.order_by(step_table.c.number))
_STEP = Prepared(_STEPS_OF.where(step_table.c.number == bindparam("step")))
_LAST_STEP = _STEPS_OF.order_by(step_table.c.number.desc()).limit(1)
_ADD_STEP = step_table.insert().values(
    attempt_id=bindparam("key"),
    number=bindparam("next"),
    shown=bindparam("next_shown"),
    shown_at=bindparam("next_at"),
)
_CHANGE_STEP = step_table.update().where(
    step_table.c.attempt_id == bindparam("key"), step_table.c.number == bindparam("step")
)
_ANSWER_STEP = _CHANGE_STEP.values(
    answers=bindparam("given"), marks=bindparam("marked"), answered_at=bindparam("now")
)
_COUNT_ANSWERS = _CHANGE.values(
    answered=bindparam("count"), active_at=bindparam("now"), unsent=null()
)
_SAVE_NEXT = Prepared(_ADD_STEP)
_SAVE_ANSWER = Prepared(_ANSWER_STEP, _COUNT_ANSWERS)
_SAVE_BOTH = Prepared(_ANSWER_STEP, _COUNT_ANSWERS, _ADD_STEP)
_NEWEST_VERSION = select(exams.c.version_id).where(exams.c.id == bindparam("key"))
_RESULT = select(results.c.outcome).where(
    results.c.attempt_id == bindparam("key"), results.c.revision == bindparam("revision")
)

# The same few texts come back with every answer, and what they parse to is frozen.
_delivery = lru_cache(256)(Delivery.model_validate_json)
_launch = lru_cache(256)(Launch.model_validate_json)
_shown = lru_cache(16384)(Shown.model_validate_json)


def get(conn: Connection, attempt_id: str) -> Attempt:
    return _find(conn, _GET_BY_ID, attempt_id)


def get_by_token(conn: Connection, token: str) -> Attempt:
    return _find(conn, _GET_BY_TOKEN, token)


def place(conn: Connection, attempt_id: str) -> tuple[Attempt, Step | None]:
    """The attempt and its last step, which it lacks until it has started."""
    return _place(conn, _PLACE_BY_ID, attempt_id)


def place_by_token(conn: Connection, token: str) -> tuple[Attempt, Step | None]:
    return _place(conn, _PLACE_BY_TOKEN, token)


def lock(conn: Connection, attempt_id: str) -> Attempt:
    return _find(conn, _LOCKED_BY_ID, attempt_id)


def lock_by_token(conn: Connection, token: str) -> Attempt:
    return _find(conn, _LOCKED_BY_TOKEN, token)


def lock_all(conn: Connection, attempt_ids: list[str], version_id: str) -> list[str]:
    """Lock those that are still on this version, in an order that all lockers share."""
    query = select(*attempts.c["id", "version_id"]).where(attempts.c.id.in_(attempt_ids))
    rows = conn.execute(locked(query.order_by(attempts.c.id)))
    return [row.id for row in rows if row.version_id == version_id]


def change(conn: Connection, attempt: Attempt, **columns: Any) -> Attempt:
    if "status" in columns:
        columns["unsent"] = None
    conn.execute(_CHANGE, {"key": attempt.id, **columns})
    return attempt._replace(**columns)


def move_to(conn: Connection, attempt: Attempt, version: versions.Version) -> Attempt:
    conn.execute(_CHANGE, {"key": attempt.id, "version_id": version.id})
    return attempt._replace(version=version)


def newest_version(conn: Connection, attempt: Attempt) -> versions.Version:
    """The version of its exam that new attempts get."""
    return versions.load(conn, one(conn, _NEWEST_VERSION, "exam", key=attempt.exam_id).version_id)


def steps(conn: Connection, attempt_id: str) -> list[Step]:
    return [step_from_row(row) for row in _STEPS.run(conn, {"key": attempt_id})]


def step(conn: Connection, attempt_id: str, number: int) -> Step | None:
    rows = _STEP.run(conn, {"key": attempt_id, "step": number}) if 0 < number < 2**31 else ()
    return step_from_row(rows[0]) if rows else None


def last_step(conn: Connection, attempt_id: str) -> Step:
    return step_from_row(one(conn, _LAST_STEP, "step", key=attempt_id))


def save_steps(
    conn: Connection, attempt: Attempt, answered: Step | None, following: Step | None
) -> Attempt:
    """Store the answers to one step, the next step to show, or both."""
    values: dict[str, object] = {"key": attempt.id}
    if answered:
        count, now = attempt.answered + len(answered.shown.items), answered.answered_at
        attempt = attempt._replace(answered=count, active_at=now, unsent=None)
        values |= _answer_of(answered)
        values["count"] = count
    if following:
        values |= _showing(following)
        (_SAVE_BOTH if answered else _SAVE_NEXT).run(conn, values)
    elif answered:
        _SAVE_ANSWER.run(conn, values)
    if answered and answered.remarks:
        save_remarks(conn, attempt.id, answered)
    return attempt


def add_steps(conn: Connection, attempt_id: str, added: Sequence[Step]) -> None:
    conn.execute(_ADD_STEP, [{"key": attempt_id, **_showing(step)} for step in added])


def answer_steps(conn: Connection, attempt_id: str, answered: Sequence[Step]) -> None:
    if answered:
        conn.execute(_ANSWER_STEP, [{"key": attempt_id, **_answer_of(step)} for step in answered])
    for step in answered:
        if step.remarks:
            save_remarks(conn, attempt_id, step)


def _showing(step: Step) -> dict[str, object]:
    shown = step.shown.model_dump_json(exclude_defaults=True)
    return {"next": step.number, "next_shown": shown, "next_at": step.shown_at}


def _answer_of(step: Step) -> dict[str, object]:
    marked = {name: to_stored(mark) for name, mark in (step.marks or {}).items()}
    return {"step": step.number, "given": step.answers, "marked": marked, "now": step.answered_at}


def save_remarks(conn: Connection, attempt_id: str, step: Step) -> None:
    remarks = [[r.item, r.version_id, to_stored(r.mark), r.after_revision] for r in step.remarks]
    conn.execute(_CHANGE_STEP, {"key": attempt_id, "step": step.number, "remarks": remarks})


def result(conn: Connection, attempt: Attempt) -> Result | None:
    """The result that stands. Reopening or voiding an attempt leaves it with none."""
    if attempt.status != "finished" or attempt.level is None:
        return None
    row = one(conn, _RESULT, "result", key=attempt.id, revision=attempt.revision)
    return Result(**vars(Outcome.model_validate_json(row.outcome)), revision=attempt.revision)


def attempt_from_row(conn: Connection, row: Sequence[Any]) -> Attempt:
    """`row` begins with the columns of `ATTEMPTS`."""
    columns = dict(zip(_COLUMNS, row, strict=False))
    take = columns.pop
    return Attempt(
        examinee=_examinee(take),
        version=versions.load(conn, take("version_id")),
        delivery=_delivery(take("delivery")),
        launch=_launch(take("launch")),
        **columns,
    )


def step_from_row(row: Sequence[Any]) -> Step:
    _, number, shown, shown_at, answers, marks, answered_at, remarks = row
    later = tuple(Remark(i, v, from_stored(m), r) for i, v, m, r in remarks) if remarks else ()
    # Whole marks, and 0.1.0's true and false, are ints as is.
    for name in marks or ():
        if type(marks[name]) is str:
            marks = marks | {name: from_stored(marks[name])}
    return Step(number, _shown(shown), shown_at, answers, marks, answered_at, later)


def _place(conn: Connection, query: Prepared, key: str) -> tuple[Attempt, Step | None]:
    row = _row(conn, query, key)
    last = row[len(_COLUMNS) :]
    return attempt_from_row(conn, row), step_from_row(last) if last[0] else None


def _find(conn: Connection, query: Prepared, key: str) -> Attempt:
    return attempt_from_row(conn, _row(conn, query, key))


def _row(conn: Connection, query: Prepared, key: str) -> Sequence[Any]:
    if not (rows := query.run(conn, {"key": key})):
        raise NotFound("There is no such attempt.")
    return rows[0]


def _examinee(take: Callable[[str], Any]) -> Examinee:
    listed_with = take("identifier"), take("email"), take("group_name")
    # The identifiers of an LMS and of the open link mean nothing to their owners.
    shown = listed_with if take("realm") == OWN_REALM else listed_with[1:]
    return Examinee(take("examinee_id"), listed_with[0], take("name"), take("verified"), shown)
