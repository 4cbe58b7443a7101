"""The answers that Cutline has gathered, as calibration reads them."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from sqlalchemy import Connection, select

from cutline.db.tables.exams import exams
from cutline.engine import NOT_GIVEN, Responses
from cutline.engine.responses import usual_length
from cutline.errors import InvalidInput, NotFound, TooLarge
from cutline.formats.io.limits import MAX_CELLS
from cutline.items.item import Item
from cutline.marks import RIGHT_OR_WRONG, simplest
from cutline.services.banks import banks
from cutline.services.exams.versions import load as load_version
from cutline.services.results.in_bulk.sheets import Sheet, by_keys
from cutline.services.work.run import Run


def stored_responses(run: Run, bank_id: str | None = None, exam_id: str | None = None) -> Responses:
    """Real, closed attempts at one exam or at all of a bank's, by the keys now in the bank.

    Examinees are known by their attempts' ids, so that no report holds a name.
    """
    banks_of = run.db.read(_exams, bank_id, exam_id)
    versions = run.db.read(banks.active_versions, bank_id or banks_of[exam_id or ""])
    current = {name: version.id for name, version in versions.items()}
    found = [sheet for each in banks_of for sheet in by_keys(run.db, each, current)]
    if not found:
        raise InvalidInput(
            "Nobody has finished an attempt with these items yet, so there are no answers to use.",
            code="no_answers",
        )
    answered = {name for sheet in found for name in sheet.marks}
    if len(found) * len(answered) > MAX_CELLS:
        raise TooLarge(
            f"{len(found):,} attempts at {len(answered):,} items are more than one calibration "
            f"can take ({MAX_CELLS:,} cells). Use one exam's answers, or upload a part of them."
        )
    items = [version.item for name, version in versions.items() if name in answered]
    return replace(matrix(found, items), full_length=run.db.read(_full_length, found))


def _full_length(conn: Connection, found: list[Sheet]) -> int:
    """An attempt that finished early, or ran out of time, stands for its exam's whole test."""
    sat = {sheet.attempt.version_id for sheet in found}
    facts = {each: load_version(conn, each).blueprint.form.facts for each in sat}
    lengths = [
        len(sheet.marks) if (own := facts[sheet.attempt.version_id]).adapts else own.max_items
        for sheet in found
    ]
    return usual_length(lengths)


def _exams(conn: Connection, bank_id: str | None, exam_id: str | None) -> dict[str, str]:
    """Each exam's bank."""
    wanted = {"bank_id": bank_id, "id": exam_id}
    query = select(*exams.c["id", "bank_id"]).filter_by(**{k: v for k, v in wanted.items() if v})
    found = {row.id: row.bank_id for row in conn.execute(query.order_by(exams.c.id))}
    if exam_id and not found:
        raise NotFound("There is no such exam.")
    return found


def matrix(found: list[Sheet], items: list[Item]) -> Responses:
    columns = {item.name: column for column, item in enumerate(items)}
    options = [item.single_choices() for item in items]
    outcomes = _outcomes(items, found)
    places = [{simplest(mark): place for place, mark in enumerate(own)} for own in outcomes]
    scores = np.full((len(found), len(items)), NOT_GIVEN, np.int8)
    choices = np.full(scores.shape, NOT_GIVEN, np.int16)
    for row, sheet in enumerate(found):
        for name, mark in sheet.marks.items():
            column, answer = columns[name], sheet.answers[name]
            scores[row, column] = places[column][mark]
            if isinstance(answer, str) and answer in options[column]:
                choices[row, column] = options[column].index(answer)
    groups = tuple(sheet.attempt.group_name for sheet in found)
    raw = bool((choices != NOT_GIVEN).any())
    return Responses(
        items=tuple(columns),
        examinees=tuple(sheet.attempt.id for sheet in found),
        scores=scores,
        groups=groups if any(groups) else None,
        choices=choices if raw else None,
        options=tuple(options) if raw else None,
        marks=None if all(own == RIGHT_OR_WRONG for own in outcomes) else outcomes,
    )


def _outcomes(items: list[Item], found: list[Sheet]) -> tuple[tuple[Fraction, ...], ...]:
    """A caller's marks may follow a calibration, and an erased answer's an earlier key."""
    marks = {item.name: set(item.possible_marks()) for item in items}
    for name, mark in {pair for sheet in found for pair in sheet.marks.items()}:
        marks[name].add(Fraction(mark))
    return tuple(tuple(sorted(own)) for own in marks.values())
