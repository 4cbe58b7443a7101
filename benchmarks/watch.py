"""The bank watch and approving every draft, from request to reply, in CPU time."""

import random
from datetime import UTC, datetime
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.grid import new_database
from benchmarks.history import copy
from benchmarks.standards import timed
from cutline.db.database import connect
from tests.support.exams import bank_csv, upload_bank
from tests.support.site import Site, running_site
from tests.support.sitting import Hall

ITEMS, ORIGINALS = 170, 6
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)  # or the server would look at the bank by itself


def sat_bank(database_url: str, attempts: int) -> str:
    with connect(database_url) as db:
        hall, chance = Hall(db, LONG_AGO), random.Random(0)
        exam = hall.fixed(bank_csv(ITEMS))
        for number in range(ORIGINALS):
            hall.sit(hall.start(exam, f"person-{number}"), lambda _: chance.random() < 0.6)
        db.write(copy, exam.id, attempts // ORIGINALS - 1)
    return exam.bank_id


def watch(site: Site, bank_id: str, attempts: int) -> None:
    look = partial(site.api().get, f"/banks/{bank_id}/watch", timeout=None)
    timed(f"watching {attempts:,} attempts at {ITEMS} items", look)
    timed("the same again", look)


def approve(site: Site, drafts: int) -> None:
    api, rows = site.api(), "".join(f"Q{n},Question {n}?,yes,draft\n" for n in range(drafts))
    bank = upload_bank(api, f"item,question,answer,status\n{rows}")["id"]
    everything = partial(api.post, f"/banks/{bank}/approvals", json={"revision": 0}, timeout=None)
    timed(f"approving {drafts:,} drafts", everything)


def run(size: int) -> None:
    with TemporaryDirectory() as folder:
        bank_id = sat_bank(url := new_database(folder), size)
        with running_site(url) as site:
            watch(site, bank_id, size)
            approve(site, size)


if __name__ == "__main__":
    for each in (300, 3000):
        run(each)
