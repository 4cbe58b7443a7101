"""Attempts that share their pages are still each judged on their own."""

from cutline.db.tables.attempts import steps
from cutline.services.corrections.verifying import verify
from cutline.services.results.in_bulk import pages
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv
from tests.support.results import IN_ORDER


@on_both_databases
def test_of_many_attempts_alike_only_the_changed_one_fails_to_verify(hall, monkeypatch):
    exams = hall.fixed(bank_csv(11, calibrated=False)), hall.adaptive(bank_csv(16), design=IN_ORDER)
    sat = [hall.sit(hall.start(exam, name)).attempt.id for name in "abc" for exam in exams]
    assert verify(hall.db).verified == 6

    for attempt_id in sat[2:4]:
        change = steps.update().filter_by(attempt_id=attempt_id, number=2).values(marks={"Q2": 0})
        hall.db.write(lambda conn, change=change: conn.execute(change))
    found = verify(hall.db)
    assert found.verified == 4
    assert [(each.attempt_id, each.revision) for each in found.mismatches] == [
        (attempt_id, revision) for attempt_id in sat[2:4] for revision in (None, 1)
    ]
    assert found.mismatches[0].detail == "the mark of Q2 in step 2 does not fit its answer"

    monkeypatch.setattr(pages, "REMEMBERED_CHARACTERS", 500)
    monkeypatch.setattr(pages, "ANSWERS_PER_READ", 12)
    assert verify(hall.db) == found


def test_pages_come_in_order_whatever_order_the_database_gives():
    def page(number):
        shown = f'{{"items":[{{"name":"Q{number}","version_id":"v"}}]}}'
        return f"{number}\x1e{shown}\x1fnull\x1f{{}}\x1fnull"

    reader = pages.Reader(lambda step: step.shown.items[0].name)
    found = reader.of([("one", "\x1e".join(map(page, (10, 2, 1))))])
    assert found == {"one": ((1, 2, 10), ["Q1", "Q2", "Q10"])}
