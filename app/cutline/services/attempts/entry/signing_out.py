"""Retire a visitor's links, which a shared computer remembers. Their resume code still works."""

from sqlalchemy import Connection, select

from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import exams
from cutline.db.tables.visits import arrivals
from cutline.services.access.tokens import new_token, token_hash
from cutline.services.attempts import store
from cutline.services.attempts.entry import retaking, starting


def sign_out(conn: Connection, token: str) -> str | None:
    """Return the exam's open token, or None if they would have no way back."""
    attempt = store.get_by_token(conn, token)
    if not attempt.may_leave:
        return None
    starting.lock_enrolment(conn, attempt.enrolment_id)
    theirs = select(attempts.c.id).filter_by(enrolment_id=attempt.enrolment_id)
    for each in conn.scalars(theirs.order_by(attempts.c.id)).all():
        conn.execute(attempts.update().filter_by(id=each).values(token=new_token()))
    arrival = arrivals.update().filter_by(enrolment_id=attempt.enrolment_id)
    conn.execute(arrival.values(form_key=new_token(), tab_key=None))
    return str(conn.scalar(select(exams.c.open_token).filter_by(id=attempt.exam_id)))


def note_tab(conn: Connection, token: str, tab_secret: str) -> None:
    arrival = arrivals.update().filter_by(enrolment_id=store.get_by_token(conn, token).enrolment_id)
    conn.execute(arrival.values(tab_key=token_hash(tab_secret)))


def finished_in(conn: Connection, exam_id: str, tab_secret: str) -> list[str]:
    """The tokens of those who came in by this tab, and have nothing left running."""
    here = select(*arrivals.c["enrolment_id", "exam_id"]).filter_by(tab_key=token_hash(tab_secret))
    places = [row.enrolment_id for row in conn.execute(here) if row.exam_id == exam_id]
    tokens = filter(None, (retaking.newest_token(conn, each) for each in places))
    newest = (store.get_by_token(conn, token) for token in tokens)
    return [each.token for each in newest if each.status not in ("ready", "open")]
