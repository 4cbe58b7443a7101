"""Joining by a public link as a day's arrivals pile up, from request to reply, in CPU time."""

import time
from tempfile import TemporaryDirectory

import httpx

from benchmarks.grid import new_database
from tests.support.exams import fixed_exam
from tests.support.site import running_site

SIZES = (200, 2000)
TIMED = 50


def timed(label: str, browser: httpx.Client, link: str, numbers: range, status: int) -> None:
    began = time.process_time()
    for number in numbers:
        form = {"name": f"Visitor {number}", "email": f"v{number}@example.org"}
        assert browser.post(link, data=form, follow_redirects=False).status_code == status
    print(f"  {label}: {1000 * (time.process_time() - began) / len(numbers):.1f} ms each")


def run(api: httpx.Client, browser: httpx.Client, size: int) -> None:
    print(f"{size:,} visitors from one address")
    door = {"public": True, "ask_email": "required", "joins_per_day": 2 * size}
    link = f"/open/{fixed_exam(api, delivery=door)['open_token']}"
    timed("joining", browser, link, range(size - TIMED), 303)
    timed(f"the last {TIMED}", browser, link, range(size - TIMED, size), 303)
    timed("a refusal", browser, link, range(size, size + TIMED), 429)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, running_site(new_database(folder)) as site:
        for size in SIZES:
            run(site.api(), site.client(), size)
