"""What a copy of an exam takes over, besides its choices: a title, settings and rules."""

import re
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from cutline.db.tables.exams import exams as exam_table
from cutline.services.access.audit import Stamp
from cutline.services.certificates import issuing, rules
from cutline.services.certificates.issuing import NewCertificateRule
from cutline.services.exams import exams
from cutline.services.exams.exams import Exam
from cutline.services.mail import automatic
from cutline.services.mail.automatic import AutomaticMail

LONGEST_STEM = 190  # leaves room for a number within a title's limit


def next_title(conn: Connection, exam: Exam) -> str:
    """After "Week 3" comes the first of "Week 4", "Week 5" ... that the bank's exams lack."""
    taken = set(conn.scalars(select(exam_table.c.title).filter_by(bank_id=exam.bank_id)))
    numbered = re.fullmatch(r"(.*\s)([0-9]{1,2})", exam.title)
    stem, number = (numbered[1], int(numbered[2])) if numbered else (f"{exam.title} ", 1)
    while (title := f"{stem[:LONGEST_STEM]}{number + 1}") in taken:
        number += 1
    return title


def copied_settings(exam: Exam, now: datetime) -> dict[str, Any]:
    """Without dates that have passed, and with the open link off: its code is known by now."""
    dates = {"opens_at": exam.delivery.opens_at, "closes_at": exam.delivery.closes_at}
    passed = {name for name, moment in dates.items() if moment and moment <= now}
    return exam.delivery.model_dump(exclude={"access_code", "public", *passed})


def take_over(conn: Connection, exam_id: str, copy_id: str, stamp: Stamp) -> None:
    """Certificates come along only to the same levels, and never newly to provisional ones."""
    if (mail := automatic.get(conn, exam_id)) != AutomaticMail():
        automatic.change(conn, copy_id, mail, stamp)
    rule, exam, copy = rules.get(conn, exam_id), exams.get(conn, exam_id), exams.get(conn, copy_id)
    if rule.level and copy.levels == exam.levels and (exam.provisional or not copy.provisional):
        issuing.set_rule(conn, copy_id, NewCertificateRule(**dict(rule)), stamp)
