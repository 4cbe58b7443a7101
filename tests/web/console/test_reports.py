"""The technical report through the console and the API."""

import numpy as np

from tests.support.exams import created, refusal
from tests.support.forms import fill, settled
from tests.support.reports import bank_of, sat_by
from tests.support.sitting import Hall


def test_a_report_is_made_read_and_deleted(site, api):
    hall, staff = Hall(site.db, site.clock()), site.staff()
    hall.wait(hours=-1)
    sheets = np.random.default_rng(0).random((60, 8)) < np.linspace(0.2, 1, 60)[:, None]
    exam = sat_by(hall, hall.fixed(bank_of(8)), sheets * 1, ["<b>day</b>", "evening"] * 30)
    here = f"/exams/{exam.id}/reports"

    def asked(**days):
        return settled(staff, fill(staff.get(f"/console{here}"), "first_day", **days).send(staff))

    assert "comes before the first" in asked(first_day="2099-01-01").text
    assert "Nobody started" in asked(first_day="2001-01-01", last_day="2001-12-31").text
    page = asked()
    assert "Cronbach" in page.text and "&lt;b&gt;day" in page.text and "<b>day" not in page.text
    (kept,) = api.get(here).json()["data"]
    same = api.get(f"{here}/{kept['id']}").json()
    assert site.staff("viewer").get(f"{page.url.path}/json").json() == same
    again = created(api.post(here, json={day: kept[day] for day in ("first_day", "last_day")}))
    assert again["versions"] == same["versions"]
    assert api.delete(f"{here}/{kept['id']}").status_code == 204
    assert refusal(api.get(f"{here}/{kept['id']}"))[0] == 404
    assert "of those should be looked at" in page.text

    few = sat_by(hall, hall.fixed(bank_of(8)), sheets[25:34] * 1)
    here = f"/exams/{few.id}/reports"
    assert "too little to say which should be looked at" in asked().text
