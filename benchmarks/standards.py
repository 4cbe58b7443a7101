"""A standard-setting study with simulated panellists, from request to reply, in CPU time."""

import random
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import httpx

from benchmarks.grid import new_database
from tests.support.exams import bank_csv, created, upload_bank
from tests.support.site import running_site

SIZES = ((100, 10), (1000, 50))  # questions, panellists


def timed(label: str, request: Callable[[], httpx.Response]) -> None:
    began = time.process_time()
    request().raise_for_status()
    print(f"  {label}: {1000 * (time.process_time() - began):,.0f} ms")


def run(api: httpx.Client, browser: httpx.Client, questions: int, size: int) -> None:
    print(f"{questions:,} questions, {size} panellists")
    bank = upload_bank(api, bank_csv(questions, calibrated=False))
    new = {"title": "Study", "candidate": "Can just add.", "bank_id": bank["id"]}
    path = f"/standards/{created(api.post('/standards', json=new))['id']}"
    people = {"panellists": [{"name": f"Panellist {n}"} for n in range(size)]}
    members = created(api.post(f"{path}/panellists", json=people))["data"]
    chance, page = random.Random(0), f"{members[0]['url']}/1"
    for number in (1, 2):
        for each in members:
            ratings = {f"Q{n + 1}": chance.randint(40, 90) for n in range(questions)}
            own = f"{path}/panellists/{each['id']}/rounds/{number}"
            api.patch(own, json={"ratings": ratings, "hand_in": True}).raise_for_status()
        browser.get(page)
        timed(f"a page of round {number}", partial(browser.get, page))
        form, as_json = {"round": number, "rating-1": "70"}, {"Accept": "application/json"}
        timed("saving a rating", partial(browser.post, page, data=form, headers=as_json))
        timed("closing the round", partial(api.post, f"{path}/rounds/{number}/close"))
    timed("publishing with its mark", partial(api.post, f"{path}/use", json={}))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_site(new_database(folder)) as site:
        for sizes in SIZES:
            run(site.api(), site.client(), *sizes)
