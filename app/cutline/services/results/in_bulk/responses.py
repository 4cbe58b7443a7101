"""The answers that Cutline has gathered, as calibration reads them."""

from array import array
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import count
from sys import intern

import numpy as np
from sqlalchemy import Connection, select

from cutline.db.tables.exams import exams
from cutline.engine import NOT_GIVEN, Responses
from cutline.engine.arrays import Ints
from cutline.engine.responses import usual_length
from cutline.errors import InvalidInput, NotFound, TooLarge
from cutline.formats.io.limits import MAX_CELLS
from cutline.items.item import Item
from cutline.marks import RIGHT_OR_WRONG, Mark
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
    found = _Gathered([version.item for version in versions.values()])
    for each in banks_of:
        for sheet in by_keys(run.db, each, current):
            found.add(sheet)
    if not found.examinees:
        raise InvalidInput(
            "Nobody has finished an attempt with these items yet, so there are no answers to use.",
            code="no_answers",
        )
    people, answered = len(found.examinees), np.flatnonzero(np.bincount(found.columns))
    if people * len(answered) > MAX_CELLS:
        raise TooLarge(
            f"{people:,} attempts at {len(answered):,} items are more than one calibration "
            f"can take ({MAX_CELLS:,} cells). Use one exam's answers, or upload a part of them."
        )
    return replace(found.responses(answered), full_length=run.db.read(_full_length, found))


def matrix(found: list[Sheet], items: list[Item]) -> Responses:
    gathered = _Gathered(items)
    for sheet in found:
        gathered.add(sheet)
    return gathered.responses(np.arange(len(items)))


class _Gathered:
    """Sheets end to end, at a few bytes for each answer."""

    def __init__(self, items: list[Item]) -> None:
        self._items, self._column_of = items, {item.name: n for n, item in enumerate(items)}
        self._options = {
            item.name: {option: n for n, option in enumerate(item.single_choices())}
            for item in items
        }
        self._code_of: dict[Mark, int] = defaultdict(count().__next__)
        self.columns, self._codes, self._choices = array("i"), array("i"), array("b")
        self.examinees: list[str] = []
        self.lengths: list[int] = []
        self.version_ids: list[str] = []
        self._groups: list[str | None] = []

    def add(self, sheet: Sheet) -> None:
        attempt, marks, answers = sheet
        self.examinees.append(attempt.id)
        self.lengths.append(len(marks))
        self.version_ids.append(intern(attempt.version_id))
        self._groups.append(attempt.group_name)
        self.columns.extend(map(self._column_of.__getitem__, marks))
        self._codes.extend(map(self._code_of.__getitem__, marks.values()))
        options = self._options
        self._choices.fromlist(
            [
                options[name].get(answer, NOT_GIVEN) if type(answer) is str else NOT_GIVEN
                for name, answer in answers.items()
            ]
        )

    def responses(self, kept: Ints) -> Responses:
        """With a column for each of the `kept` items, which rise, and include all the answered."""
        items, marks = [self._items[n] for n in kept], list(map(Fraction, self._code_of))
        column_of = np.zeros(len(self._items), np.intc)
        column_of[kept] = range(len(kept))
        rows = np.arange(len(self.lengths), dtype=np.intc).repeat(self.lengths)
        columns, codes = column_of[self.columns], np.asarray(self._codes)
        earned = np.zeros((len(items), len(marks)), bool)
        earned[columns, codes] = True
        outcomes, places = [], np.zeros(earned.shape, np.int8)
        for column, item in enumerate(items):
            # A caller's marks may follow a calibration, and an erased answer's an earlier key.
            own = [marks[code] for code in np.flatnonzero(earned[column])]
            outcomes.append(tuple(sorted({*item.possible_marks(), *own})))
            places[column, earned[column]] = list(map(outcomes[-1].index, own))
        scores = np.full((len(self.lengths), len(items)), NOT_GIVEN, np.int8)
        scores[rows, columns] = places[columns, codes]
        choices = None
        if (np.asarray(self._choices) != NOT_GIVEN).any():
            choices = np.full(scores.shape, NOT_GIVEN, np.int8)
            choices[rows, columns] = self._choices
        return Responses(
            items=tuple(item.name for item in items),
            examinees=tuple(self.examinees),
            scores=scores,
            groups=tuple(self._groups) if any(self._groups) else None,
            choices=choices,
            options=None if choices is None else tuple(item.single_choices() for item in items),
            marks=None if all(own == RIGHT_OR_WRONG for own in outcomes) else tuple(outcomes),
        )


def _full_length(conn: Connection, found: _Gathered) -> int:
    """An attempt that finished early, or ran out of time, stands for its exam's whole test."""
    facts = {each: load_version(conn, each).blueprint.form.facts for each in set(found.version_ids)}
    lengths = [
        length if (own := facts[version_id]).adapts else own.max_items
        for version_id, length in zip(found.version_ids, found.lengths, strict=True)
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
