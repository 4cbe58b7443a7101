"""Store whole cohorts at once, and report on them."""

import json
from datetime import date, timedelta

import numpy as np
from sqlalchemy import select

from cutline.db.columns import new_id
from cutline.db.tables.attempts import attempts, results, steps
from cutline.db.tables.exams import enrolments, examinees
from cutline.engine import Responses, recorded_cohort, simulate
from cutline.engine.early_finish.replay import replay
from cutline.marks import exact, to_stored
from cutline.services.attempts.entry.identities import stored_details
from cutline.services.exams import versions
from cutline.services.exams.kinds.kind import Ask, Evidence
from cutline.services.reporting.making import MakeReport, compile_report


def report_on(hall, exam, first_day=date(2020, 1, 1), last_day=date(2040, 1, 1)):
    asked = MakeReport(exam_id=exam.id, first_day=first_day, last_day=last_day)
    return compile_report(hall.run(), asked)


def bank_of(count, **columns):
    """Four-option items, with a list of cells for each further column."""
    rows = [["item", "question", *"ABCD", "answer", *columns]]
    rows += [
        [
            f"Q{n}",
            f"Which is number {n}?",
            *"wxyz",
            "ABCD"[n % 4],
            *(c[n] for c in columns.values()),
        ]
        for n in range(count)
    ]
    return "\n".join(",".join(map(str, row)) for row in rows)


def play(blueprint, seed, sheet):
    """One attempt by the exam's own rule, where `sheet[n]` is what Qn would earn."""
    scored = []
    while isinstance(move := blueprint.next_move(seed, (), Evidence(scored)), Ask):
        scored.append({name: sheet[int(name[1:])] for name in move.items})
    return Evidence(scored).marks, move.outcome


def play_all(hall, exam, sheets, seed=0):
    blueprint = hall.db.read(versions.load, exam.version_id).blueprint
    sheets = np.asarray(sheets).tolist()
    if exam.drawn or exam.ends_when_clear:
        return [play(blueprint, seed + n, sheet) for n, sheet in enumerate(sheets)]
    every = ({f"Q{n}": mark for n, mark in enumerate(sheet)} for sheet in sheets)
    return [(marks, blueprint.next_move(0, (), Evidence([marks])).outcome) for marks in every]


def store_cohort(hall, exam, played, groups=None):
    """Each attempt is a copy of one that is really started, with all its marks on one step."""
    model = hall.start(exam, f"model-{new_id()}").attempt.id
    hall.db.write(_store, model, played, groups or [None] * len(played))


def _store(conn, model, played, groups):
    conn.execute(attempts.update().filter_by(id=model).values(simulated=True))
    attempt = conn.execute(select(attempts).filter_by(id=model)).one()._asdict()
    step = conn.execute(select(steps).filter_by(attempt_id=model, number=1)).one()._asdict()
    now, rows = attempt["started_at"], {examinees: [], enrolments: [], attempts: [], steps: []}
    rows[results], keys = [], versions.load(conn, attempt["version_id"]).blueprint.items
    for (marks, outcome), group in zip(played, groups, strict=True):
        own, end = new_id(), now + timedelta(seconds=40 * len(marks))
        person = {"realm": "", "verified": True, "created_at": now}
        rows[examinees].append({"id": own, **person, **stored_details(own, group_name=group)})
        place = {"exam_id": attempt["exam_id"], "examinee_id": own, "placement": ""}
        rows[enrolments].append({"id": own, **place})
        closed = {"status": "finished", "simulated": False, "active_at": end, "closed_at": end}
        closed |= {"length": len(marks), "close_reason": outcome.reason if outcome else "completed"}
        closed |= {"level": outcome and outcome.level, "revision": int(bool(outcome))}
        rows[attempts].append(
            attempt | closed | dict.fromkeys(("id", "token", "enrolment_id"), own)
        )
        stored = {n: m if type(m) is int else to_stored(exact(m)) for n, m in marks.items()}
        shown = json.dumps({"items": [{"name": n, "version_id": keys[n]} for n in marks]})
        answered = {"attempt_id": own, "shown": shown, "marks": stored, "answered_at": end}
        rows[steps].append(step | answered)
        if outcome:
            result = {"attempt_id": own, "revision": 1, "version_id": attempt["version_id"]}
            result |= {"step_count": 1, "outcome": outcome.model_dump_json(), "created_at": end}
            rows[results].append(result)
    for table, own in rows.items():
        if own:
            conn.execute(table.insert(), own)


def sat_by(hall, exam, sheets, groups=None):
    store_cohort(hall, exam, play_all(hall, exam, sheets), groups)
    return exam


def resat(hall, exam, right, times):
    """People × times: the levels and shares of the marks that fresh sittings give.

    `right` is people × items: each one's true chance.
    """
    form = hall.db.read(versions.load, exam.version_id).blueprint.form
    chance, shape, right = np.random.default_rng(7), (len(right), times), right.repeat(times, 0)
    sheets = (chance.random(right.shape) < right).astype(np.int8)
    if form.procedure:
        names = tuple(f"Q{n}" for n in range(right.shape[1]))
        cohort = recorded_cohort(Responses(names, (), sheets), np.zeros(len(right), int))
        return simulate(form.procedure, cohort).decided.reshape(shape), None
    paper, ones = chance.permuted(sheets, axis=1)[:, : form.length], np.ones(form.length, int)
    if exam.early_finish:
        levels, _ = replay(exam.early_finish, form.totals, paper.astype(int), ones, ones)
        return levels.reshape(shape), None
    return (paper.sum(axis=1) >= form.totals[0]).reshape(shape), paper.mean(axis=1).reshape(shape)


def really(hall, exam, right, times):
    """What the report's figures estimate, with scores as shares of the marks."""
    levels, shares = resat(hall, exam, right, times)
    found = {"decision_consistency": np.mean(levels == np.roll(levels, 1, axis=1))}
    if shares is None:
        return found | {"mean": right.mean(), "standard_deviation": right.mean(axis=1).std()}
    error = shares.var(axis=1, ddof=1).mean()
    return found | {"reliability": 1 - error / shares.var(), "standard_error": np.sqrt(error)}


def reported(version, name):
    figure = getattr(version.scores, name)
    return figure.value / (version.pass_mark.out_of if figure.unit == "marks" else 1)
