"""Notes that may name someone who is erased. Only a person can tell, so a person confirms each."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pydantic import Field
from pydantic_core import to_json
from sqlalchemy import Connection, func, select

from cutline.db.statements import insert_new
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import calibrations, item_notes
from cutline.db.tables.exams import enrolments
from cutline.db.tables.reviews import attempt_actions, corrections, notes_to_confirm
from cutline.db.tables.screening import flags
from cutline.db.tables.standards import standards
from cutline.db.tables.work import jobs
from cutline.errors import NotFound
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.erasure.mentions import Names, Span
from cutline.services.values import Value

Decisions = Mapping[str, str | None]  # by a note's id, its new text, or None to keep it


class Note(Value):
    """The same text in several places is one note."""

    id: str
    text: str
    suggestion: str = Field(description="The text without the words that may name them.")
    attempt_id: str | None = Field(description="An attempt that has it.")
    calibration_id: str | None = Field(description="A calibration that has it as a warning.")


def naming(conn: Connection, examinee_id: str) -> list[Note]:
    """Apart from those on their own attempts, which go with them."""
    pending = _pending_spans(conn)
    found = _found(conn, examinee_id)
    return [_suggesting(note, [*spans, *pending.get(note.id, ())]) for note, spans in found]


def hold_for_confirming(conn: Connection, examinee_id: str) -> None:
    """Once the person is erased, nothing could find these notes again."""
    rows = [
        {"examinee_id": examinee_id, "note_id": note.id, "spans": spans}
        for note, spans in _found(conn, examinee_id)
    ]
    if rows:
        conn.execute(insert_new(conn, notes_to_confirm), rows)


def waiting(conn: Connection) -> list[Note]:
    pending = _pending_spans(conn)
    notes = {note.id: note for note in _notes(conn)} if pending else {}
    return [_suggesting(note, pending[key]) for key, note in notes.items() if key in pending]


def confirm(conn: Connection, decisions: Decisions, stamp: Stamp) -> None:
    """A note that is no longer waiting has been dealt with, and is passed over."""
    notes = waiting(conn)
    decided = [note for note in notes if note.id in decisions]
    rewritten = [(note, text) for note in decided if (text := decisions[note.id])]
    for note, text in rewritten:
        _rewrite(conn, note.text, text)
    # Those whose text has gone with another erasure are forgotten too.
    left = {note.id for note in notes} - decisions.keys()
    for note_id in _pending_spans(conn).keys() - left:
        conn.execute(notes_to_confirm.delete().filter_by(note_id=note_id))
    if decided:
        detail = f"{len(rewritten)} rewritten, {len(decided) - len(rewritten)} kept"
        audit.record(conn, stamp, "examinee.notes_confirmed", "", detail)


def confirm_one(conn: Connection, note_id: str, text: str | None, stamp: Stamp) -> None:
    if all(note.id != note_id for note in waiting(conn)):
        raise NotFound("No such note is waiting to be confirmed.")
    confirm(conn, {note_id: text}, stamp)


def _found(conn: Connection, examinee_id: str) -> list[tuple[Note, list[Span]]]:
    names = Names.of(conn, examinee_id)
    found = {
        note.id: (note, spans)
        for note in _notes(conn, but_of=examinee_id)
        for search in [names.quoted_in if note.calibration_id else names.possible_spans]
        if (spans := search(note.text))
    }
    return list(found.values())


def _notes(conn: Connection, but_of: str = "") -> Iterator[Note]:
    def note(text: str, attempt_id: str | None = None, calibration_id: str | None = None) -> Note:
        key = hashlib.sha256(text.encode()).hexdigest()[:24]
        return Note(
            id=key, text=text, suggestion=text, attempt_id=attempt_id, calibration_id=calibration_id
        )

    for text in conn.scalars(select(corrections.c.reason).distinct()):
        yield note(text)
    yield from map(note, conn.scalars(select(standards.c.candidate).distinct()))
    comments = select(item_notes.c.text).where(item_notes.c.text != "")
    yield from map(note, conn.scalars(comments.distinct()))
    theirs = select(attempts.c.id).join(enrolments).where(enrolments.c.examinee_id == but_of)
    for reason, on in (attempt_actions.c["reason", "attempt_id"], flags.c["note", "attempt_id"]):
        written = select(reason, func.max(on)).where(reason.is_not(None), on.not_in(theirs))
        for text, attempt_id in conn.execute(written.group_by(reason).order_by(reason)):
            yield note(text, attempt_id)
    for calibration_id, warnings in conn.execute(select(*calibrations.c["id", "warnings"])):
        yield from (note(text, calibration_id=calibration_id) for text in warnings)


def _pending_spans(conn: Connection) -> dict[str, list[Span]]:
    pending: dict[str, list[Span]] = defaultdict(list)
    for note_id, spans in conn.execute(select(*notes_to_confirm.c["note_id", "spans"])):
        pending[note_id] += [(start, end) for start, end in spans]
    return pending


def _suggesting(note: Note, spans: Iterable[Span]) -> Note:
    kept: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        between = note.text[reached:start]
        if between.strip() or not kept:
            kept.append(between)
        reached = max(reached, end)
    return note.model_copy(update={"suggestion": "[erased]".join([*kept, note.text[reached:]])})


def _rewrite(conn: Connection, old: str, new: str) -> None:
    for reason in (attempt_actions.c.reason, corrections.c.reason):
        conn.execute(reason.table.update().where(reason == old).values(reason=new))
    conn.execute(standards.update().filter_by(candidate=old).values(candidate=new))
    conn.execute(item_notes.update().filter_by(text=old).values(text=new))
    conn.execute(flags.update().filter_by(note=old).values(note=new))
    old_json, new_json = to_json(old).decode(), to_json(new).decode()
    for row in conn.execute(select(*calibrations.c["id", "warnings"])).all():
        if old in row.warnings:
            warnings = [new if text == old else text for text in row.warnings]
            report = func.replace(calibrations.c.report, old_json, new_json)
            change = calibrations.update().filter_by(id=row.id)
            conn.execute(change.values(warnings=warnings, report=report))
    # The job that wrote the note has it too, for a day.
    old_json, new_json = (f'"reason":{text}' for text in (old_json, new_json))
    holding = jobs.update().where(jobs.c.request.contains(old_json, autoescape=True))
    conn.execute(holding.values(request=func.replace(jobs.c.request, old_json, new_json)))
