"""Take a step's answers from a page, which knows items only by their position."""

from datetime import datetime

from sqlalchemy import Connection

from cutline.errors import Conflict
from cutline.items.item import Answer
from cutline.items.types.base import Fault
from cutline.services.attempts import answering, progress, replies, store, unsent, views
from cutline.services.attempts.free import pages
from cutline.services.attempts.model import Attempt, AttemptView
from cutline.services.attempts.replies import Answers
from cutline.services.attempts.submissions import Event
from cutline.services.attempts.submissions import Receipt as Receipt
from cutline.services.attempts.submissions import Submission as Submission


def submit(conn: Connection, token: str, sent: Submission, now: datetime) -> Receipt:
    attempt = store.lock_by_token(conn, token)
    if attempt.navigation == "free":
        return pages.save(conn, attempt, sent, now)
    return submit_locked(conn, attempt, sent, now)


def submit_locked(conn: Connection, attempt: Attempt, sent: Submission, now: datetime) -> Receipt:
    if (step := progress.step(conn, attempt, sent.number)) is None:
        return Receipt(views.view(conn, attempt), "wrong_step")
    pending = views.pending(conn, step)
    is_current = not step.answered_at and attempt.status == "open"
    # A choice with no age has been kept already, so whatever is kept now is no older.
    given, chosen_at = sent.given, step.shown_at if sent.age is None else now - sent.age
    if sent.time_up and is_current:
        given = unsent.latest(attempt, given, chosen_at)

    answers: dict[str, Answer] = {}
    faults: dict[int, Fault] = {}
    for position, shown in enumerate(pending.items, start=1):
        answer = shown.item.read_form(given.get(position, ()))
        fault = shown.item.fault(answer, pending.number_format)
        # If the step is stored in spite of a fault, what was typed is kept for an appeal.
        name = step.shown.items[position - 1].name
        answers[name] = replies.within_limit(answer)
        if fault and not sent.skip:
            faults[position] = fault

    if is_current:
        unchanged = AttemptView(attempt, pending)
        if attempt.deadline is None or now < attempt.deadline:
            if sent.time_up:  # staff added time after the page was drawn
                unsent.keep_locked(conn, attempt, step, sent.given, chosen_at)
                return Receipt(unchanged, "time_left")
            if faults:
                unsent.keep_locked(conn, attempt, step, sent.given, now)
                return Receipt(unchanged, faults=faults)
        elif not sent.skip and not any(answers.values()):
            return Receipt(unchanged)
        elif sent.time_up and sent.age is None and attempt.unsent and attempt.lapse(now):
            return Receipt(unchanged)  # the page is late, but closing counts the choice it kept

    try:
        reply = Answers(answers, final=True)
        view = answering.answer_locked(conn, attempt, step, sent.number, reply, now)
    except Conflict:
        event: Event = "already_answered" if step.answered_at else "too_late"
        return Receipt(views.view(conn, attempt), event)
    return Receipt(view, "repeated" if step.answered_at else "stored")
