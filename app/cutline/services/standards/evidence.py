"""How real people did on a study's questions: from its bank's fixed exams, or from a pilot's file.

Adaptive exams choose questions to suit each person, and an early finish stops on the answers, so
shares from either would mislead the panel. Retakes are left out too: they come from those who fail.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from sqlalchemy import Connection, func, select

from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import calibrations as calibration_table
from cutline.db.tables.exams import enrolments, exam_versions, exams
from cutline.engine import NOT_GIVEN
from cutline.engine.arrays import Flags, Floats, Ints
from cutline.services.attempts import store
from cutline.services.banks import calibrations, item_versions
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams import versions
from cutline.services.exams.blueprint import Blueprint
from cutline.services.results.in_bulk.sheets import Sheet, by_keys
from cutline.services.standards import studies
from cutline.services.standards.studies import Study
from cutline.services.work.run import Run

MOST_SHEETS = 5000
PILOTS_TRIED = 5
# A paper with fewer of the study's questions than this, and under half of them, is another test.
ENOUGH_QUESTIONS = 20

Versions = Mapping[str, ItemVersion]


@dataclass(frozen=True)
class Evidence:
    source: str
    earned: Floats  # people × questions; NaN where there is no answer
    on_paper: Flags  # it adds the questions that time ran out before, which earn nothing

    @property
    def answers(self) -> Ints:
        counts: Ints = (~np.isnan(self.earned)).sum(axis=0)
        return counts

    @property
    def full_papers(self) -> Flags:
        enough = min(ENOUGH_QUESTIONS, self.on_paper.shape[1] / 2)
        full: Flags = self.on_paper.sum(axis=1) >= enough
        return full


def gather(run: Run, study: Study) -> list[Evidence]:
    """Kept apart, since a file may hold the very people who sat an exam here."""
    rated = run.db.read(studies.as_rated, study.id)
    listed = run.db.read(_keys, study, rated)
    return [_attempts(run, study.bank_id, listed), *run.db.read(_pilots, study.bank_id, listed)]


def _keys(conn: Connection, study: Study, rated: Versions) -> Versions:
    """Answers are marked by a key that has been corrected since, as the wrong one tells nothing."""
    changes = studies.changes_since(conn, study)
    ids = studies.versions_in_use(conn, study.bank_id)
    return {
        name: item_versions.load(conn, ids[name]) if changes.get(name) == "rekeyed" else version
        for name, version in rated.items()
    }


def _attempts(run: Run, bank_id: str, keys: Versions) -> Evidence:
    columns = {name: column for column, name in enumerate(keys)}
    latest = deque(_first_attempts(run, bank_id, keys), MOST_SHEETS)
    earned = np.full((len(latest), len(keys)), np.nan)
    on_paper = np.zeros(earned.shape, bool)
    for row, (sheet, unreached) in enumerate(latest):
        given = [columns[name] for name in sheet.marks]
        earned[row, given] = list(sheet.marks.values())
        on_paper[row, given + [columns[name] for name in unreached]] = True
    return Evidence("first attempts at the bank's fixed exams", earned, on_paper)


def _first_attempts(run: Run, bank_id: str, keys: Versions) -> Iterator[tuple[Sheet, list[str]]]:
    """Each with the study's questions that were on its paper, but never reached."""

    @cache
    def blueprint_of(version_id: str) -> Blueprint:
        return run.db.read(versions.load, version_id).blueprint

    @cache
    def as_rated(version_id: str, name: str) -> bool:
        held = run.db.read(item_versions.load, blueprint_of(version_id).items[name])
        return studies.change_to(keys[name], held) != "replaced"

    ids = {name: version.id for name, version in keys.items()}
    for exam_id in run.db.read(_with_fixed_versions, bank_id):
        firsts = run.db.read(_first_ids, exam_id)
        for sheet in by_keys(run.db, exam_id, ids):
            version_id = sheet.attempt.version_id
            blueprint = blueprint_of(version_id)
            facts = blueprint.form.facts
            if facts.ends_when_clear or sheet.attempt.id not in firsts:
                continue
            paper = []
            if sheet.attempt.deadline or sheet.attempt.answered < facts.max_items:
                paper = run.db.read(_paper, sheet.attempt.id, blueprint)
            rest = (name for name in paper if name in keys and name not in sheet.marks)
            yield sheet, [name for name in rest if as_rated(version_id, name)]


def _paper(conn: Connection, attempt_id: str, blueprint: Blueprint) -> list[str]:
    if blueprint.form.facts.max_items == len(blueprint.items):
        return list(blueprint.items)
    attempt = store.get(conn, attempt_id)
    return blueprint.unanswered(attempt.seed, attempt.avoid, {})


def _with_fixed_versions(conn: Connection, bank_id: str) -> list[str]:
    query = select(exams.c.id).join(exam_versions).distinct().order_by(exams.c.id)
    fixed = exam_versions.c.calibration_id.is_(None)
    return list(conn.scalars(query.where(exams.c.bank_id == bank_id, fixed)))


def _first_ids(conn: Connection, exam_id: str) -> set[str]:
    query = select(func.min(attempts.c.id)).join_from(attempts, enrolments)
    query = query.where(attempts.c.exam_id == exam_id, attempts.c.status.not_in(("ready", "void")))
    return set(conn.scalars(query.group_by(enrolments.c.examinee_id)))


def _pilots(conn: Connection, bank_id: str, keys: Versions) -> list[Evidence]:
    """A calibration keeps its file's sheets only if nearly everyone answered nearly everything."""
    query = select(*calibration_table.c["id", "source"]).filter_by(bank_id=bank_id)
    query = query.where(calibration_table.c.request.is_not(None))
    newest = query.order_by(calibration_table.c.id.desc()).limit(PILOTS_TRIED)
    found = []
    for calibration_id, source in conn.execute(newest).all():
        stored = calibrations.load(conn, calibration_id)
        if (pilot := stored.calibration.pilot) is None:
            continue
        responses = pilot.responses().with_items(list(keys))
        same_key = [stored.marking_ids.get(name) == now.marking_id for name, now in keys.items()]
        same_worth = [
            own[-1] == now.item.marks
            for own, now in zip(responses.outcomes, keys.values(), strict=True)
        ]
        given = (responses.scores != NOT_GIVEN) & same_key & same_worth
        earned = np.where(given, responses.earned(), np.nan)
        found.append(Evidence(f"answer sheets from {source}", earned, given))
    return found
