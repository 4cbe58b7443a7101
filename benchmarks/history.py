"""Fill a database with past attempts, by copying a few that were really sat."""

import random

from sqlalchemy import Connection, select, text

from benchmarks.stage import Stage, option_chosen
from cutline.db.columns import new_id
from cutline.db.database import connect
from cutline.db.tables.attempts import attempts, results, steps
from cutline.db.tables.exams import enrolments, examinees
from tests.support.exams import created, put_step, start

ORIGINALS = 50


def fill(stage: Stage, attempts_wanted: int) -> str:
    """Return the id of a new exam with this many attempts, which average over ten answers."""
    same = {name: stage.exam[name] for name in ("title", "calibration_id", "design")}
    exam, chance = created(stage.api.post("/exams", json=same)), random.Random(0)
    for number in range(ORIGINALS):
        attempt = start(stage.api, exam, f"past-{number}", name=f"Person {number}")
        ability = chance.uniform(0.3, 0.9)
        while attempt["step"]:
            name = attempt["step"]["items"][0]["item"]
            option = option_chosen(int(name[1:]), chance.random() < ability)
            attempt = put_step(stage.api, attempt, answers={name: option}).json()
    with connect(stage.database_url) as db:
        db.write(copy, exam["id"], attempts_wanted // ORIGINALS - 1)
    return str(exam["id"])


def copy(conn: Connection, exam_id: str, times: int) -> None:
    tables = (examinees, enrolments, attempts, steps, results)
    wanted = attempts.c.exam_id == exam_id
    sat = examinees.join(enrolments).join(attempts)
    sources = (sat, sat, sat, steps.join(attempts), results.join(attempts))
    originals = [
        conn.execute(select(table).select_from(source).where(wanted)).mappings().all()
        for table, source in zip(tables, sources, strict=True)
    ]
    unique = ("id", "identifier", "token", "examinee_id", "enrolment_id", "attempt_id")
    for _ in range(times):
        fresh: dict[str, str] = {}
        for table, rows in zip(tables, originals, strict=True):
            copies = [
                {k: fresh.setdefault(v, new_id()) if k in unique else v for k, v in row.items()}
                for row in rows
            ]
            conn.execute(table.insert(), copies)
    if conn.dialect.name == "postgresql":  # as autovacuum would have done by now
        conn.execute(text("ANALYZE"))
