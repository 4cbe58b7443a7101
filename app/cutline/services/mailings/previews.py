"""A message as it would go, for staff to read first. Its person and link are stand-ins."""

from typing import Literal

from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.classes import classes
from cutline.services.exams import exams
from cutline.services.mailings import invitations, results
from cutline.services.mailings.results import Notice, Told
from cutline.services.outbox.letters import Letter

Previewed = Literal["invitation", "reminder", "result", "notice"]

_ADDRESS, _NAME, _TOKEN = "someone@example.org", "[Their name]", "their-own-link"


def of_exam(conn: Connection, exam_id: str, purpose: Previewed) -> Letter:
    exam = exams.get(conn, exam_id)
    level, provisional = exam.levels[-1] if exam.levels else None, bool(exam.provisional)
    if purpose == "result":
        message = exam.delivery.messages.get(level or "")
        path, step = f"/take/{_TOKEN}", exam.delivery.next_steps.get(level or "")
        told = Told(exam.title, level or "–", message, provisional, path=path, next_step=step)
        return results.result(told, exam.delivery, _ADDRESS, _NAME)
    if purpose == "notice":
        path, held = f"/console/exams/{exam_id}/results", exam.delivery.holds_results
        notice = Notice(exam.title, _NAME, None, _ADDRESS, True, level, provisional, held, path)
        return results.to_staff(notice, _ADDRESS, None)
    return invitations.invitation(purpose, exam.title, exam.delivery, _ADDRESS, _NAME, _TOKEN)


def of_class(conn: Connection, class_id: str) -> Letter:
    query = select(classes.c.name, invitations.NEWEST_DELIVERY).where(classes.c.id == class_id)
    name, delivery = one(conn, query, "class")
    return invitations.class_invitation(name, delivery, _ADDRESS, _NAME, _TOKEN)
