"""The bank watch and approving every draft, from request to reply, in CPU time."""

import random
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.grid import new_database
from benchmarks.history import copy
from benchmarks.standards import timed
from tests.support.exams import bank_csv, upload_bank
from tests.support.site import Site, running_site
from tests.support.sitting import Hall

ITEMS, ORIGINALS = 170, 6


def watch(site: Site, attempts: int) -> None:
    hall, chance = Hall(site.db), random.Random(0)
    exam = hall.fixed(bank_csv(ITEMS))
    for number in range(ORIGINALS):
        hall.sit(hall.start(exam, f"{attempts}-{number}"), lambda _: chance.random() < 0.6)
    site.db.write(copy, exam.id, attempts // ORIGINALS - 1)
    look = partial(site.api().get, f"/banks/{exam.bank_id}/watch", timeout=None)
    timed(f"watching {attempts:,} attempts at {ITEMS} items", look)
    timed("the same again", look)


def approve(site: Site, drafts: int) -> None:
    api, rows = site.api(), "".join(f"Q{n},Question {n}?,yes,draft\n" for n in range(drafts))
    bank = upload_bank(api, f"item,question,answer,status\n{rows}")["id"]
    everything = partial(api.post, f"/banks/{bank}/approvals", json={"revision": 0}, timeout=None)
    timed(f"approving {drafts:,} drafts", everything)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_site(new_database(folder)) as running:
        for size in (300, 3000):
            watch(running, size)
            approve(running, size)
