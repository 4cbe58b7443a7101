"""The marks of many attempts, read into arrays by the keys that count now."""

import random
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count

import numpy as np
from pydantic_core import from_json
from sqlalchemy import Connection, Text, cast, func, select

from cutline.db.database import Reads
from cutline.db.statements import Row
from cutline.db.tables.attempts import steps
from cutline.engine.reporting.answers import Answers
from cutline.marks import Mark
from cutline.services.attempts import marks, store
from cutline.services.banks import item_versions
from cutline.services.exams.versions import Version
from cutline.services.reporting.sittings import Sitting

ANSWERS_PER_READ, ATTEMPTS_PER_READ = 20_000, 500


@dataclass(frozen=True)
class Marked:
    sittings: Sequence[Sitting]  # in the order of the answers' people
    names: Sequence[str]  # of the items; those of an adaptive exam's calibration come first
    answers: Answers
    sampled: bool
    blank: int  # attempts that have no answer at all, and so are not among `sittings`


def read(db: Reads, version: Version, sittings: Sequence[Sitting], most: int) -> Marked:
    """All of the attempts or, where that makes more than `most` answers, a random sample."""
    length = max(sum(each.length for each in sittings) // max(len(sittings), 1), 1)
    chosen = random.Random(0).sample(sittings, min(len(sittings), max(most // length, 1)))
    keys, load = version.blueprint.items, cache(lambda key: db.read(item_versions.load, key))
    modelled = version.procedure.items if version.procedure else ()
    names = list(dict.fromkeys([*modelled, *keys]))
    columns = {name: column for column, name in enumerate(names)}
    codes: dict[Mark | str, int] = defaultdict(count().__next__)
    found: dict[str, tuple[bytes, bytes]] = {}
    ids, size = sorted(each.id for each in chosen), ANSWERS_PER_READ // length + 1
    for first in range(0, len(ids), size := min(size, ATTEMPTS_PER_READ)):
        as_shown, remarked = db.read(_marks, ids[first : first + size])
        # JSON holds no bare line end, so this joins each attempt's objects into one.
        sheets = {attempt: from_json(text.replace("}\n{", ",")) for attempt, text in as_shown}
        for row in remarked:
            step = store.step_from_row(row)
            for shown in step.shown.items:
                mark = marks.mark_in_exam(load, step, shown, keys[shown.name])
                sheets[row.attempt_id][shown.name] = mark
        for attempt, sheet in sheets.items():
            items, values = map(columns.__getitem__, sheet), map(codes.__getitem__, sheet.values())
            found[attempt] = array("i", items).tobytes(), array("i", values).tobytes()
    sampled, chosen = len(chosen) < len(sittings), [each for each in chosen if each.id in found]
    item, value = (
        np.frombuffer(b"".join(found[each.id][part] for each in chosen), np.intc) for part in (0, 1)
    )
    sizes = np.array([len(found[each.id][0]) // item.itemsize for each in chosen], int)
    form, scored = version.blueprint.form, set(modelled or names).difference(_dropped(version))
    worths = [Fraction(form.worth(n) if n in scored else load(keys[n]).item.marks) for n in names]
    person = np.arange(len(chosen), dtype=np.int32).repeat(sizes)
    earned = [Fraction(code) for code in codes]
    answers = Answers(len(chosen), worths, earned, person, item, value)
    return Marked(chosen, names, answers, sampled, len(ids) - len(chosen))


def _dropped(version: Version) -> Sequence[str]:
    return version.blueprint.form.facts.dropped


def _marks(conn: Connection, ids: Sequence[str]) -> tuple[list[tuple[str, str]], Sequence[Row]]:
    """Each attempt's marks as one text, which is far quicker than a row for each step.

    With them come the few steps that were marked again.
    """
    answered = steps.c.attempt_id.in_(ids), steps.c.answered_at.is_not(None)
    joined = func.aggregate_strings(cast(steps.c.marks, Text), "\n")
    query = select(steps.c.attempt_id, joined, func.count(steps.c.remarks)).where(*answered)
    rows = conn.execute(query.group_by(steps.c.attempt_id)).all()
    again = [attempt for attempt, _, remarks in rows if remarks]
    remarked = select(steps).where(steps.c.attempt_id.in_(again), steps.c.remarks.is_not(None))
    texts = [(attempt, text) for attempt, text, _ in rows]
    return texts, conn.execute(remarked.where(answered[1])).all() if again else ()
