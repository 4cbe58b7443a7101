"""The marks of many attempts, read into arrays by the keys that count now."""

import random
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count
from operator import attrgetter

import numpy as np

from cutline.db.database import Reads
from cutline.engine.reporting.answers import Answers
from cutline.marks import Mark
from cutline.services.attempts import marks
from cutline.services.attempts.model import Step
from cutline.services.banks import item_versions
from cutline.services.exams.versions import Version
from cutline.services.reporting.sittings import Sitting
from cutline.services.results.in_bulk.pages import Reader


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
    codes: dict[Mark, int] = defaultdict(count().__next__)

    def numbered(step: Step) -> tuple[bytes, bytes]:
        shown = step.shown.items
        earned = (marks.mark_in_exam(load, step, each, keys[each.name]) for each in shown)
        items = array("i", (columns[each.name] for each in shown))
        return items.tobytes(), array("i", map(codes.__getitem__, earned)).tobytes()

    in_order = sorted(chosen, key=attrgetter("id"))
    found = {
        attempt: tuple(map(b"".join, zip(*own.pages, strict=True)))
        for _, given in Reader(numbered).each(db, in_order, lambda each: each.length or length)
        for attempt, own in given.items()
    }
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
    return Marked(chosen, names, answers, sampled, len(in_order) - len(chosen))


def _dropped(version: Version) -> Sequence[str]:
    return version.blueprint.form.facts.dropped
