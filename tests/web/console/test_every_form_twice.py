"""Send every form of the console twice. A new route fails here until a tour sends its form."""

import re
from dataclasses import replace

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from cutline.db.tables import metadata
from cutline.db.tables.certificates import earlier_names
from cutline.services.access import passwords, users
from cutline.services.access.users import NewUser
from tests.support.answer_sheets import choices, marks, sheet
from tests.support.cohorts import sit_with_a_copier
from tests.support.exams import bank_csv, fixed_exam, start, upload_bank
from tests.support.forms import asks_to_confirm, fill, settled
from tests.support.mail import mail_server
from tests.support.placement import labelled_csv
from tests.support.receivers import receiving
from tests.support.results import act, as_marked_before_an_upgrade, miskeyed_fixed, sat
from tests.support.site import running_site
from tests.support.tools import wait_until
from tests.support.watching import flag_as_easier

PASSWORD = "several unrelated words"


def at_rest(conn):
    """Every row, once no job or message is under way."""
    tables = metadata.tables
    busy = [("jobs", ("queued", "running")), ("outbox", ("waiting",))]
    if any(conn.scalar(select(tables[t]).where(tables[t].c.status.in_(s))) for t, s in busy):
        return None
    stored = (table for name, table in tables.items() if name not in ("sent_forms", "pulse"))
    return {table.name: sorted(map(repr, conn.execute(select(table)))) for table in stored}


class Tour:
    def __init__(self, site, elsewhere):
        self.site, self.api, self.elsewhere = site, site.api(), elsewhere
        self.browser, self.sent, self.confirmed = site.staff(), set(), set()
        self.routes = [
            route
            for route in iter_route_contexts(site.app.routes)
            if "POST" in (route.methods or ()) and route.path.startswith("/console")
        ]

    def open(self, path):
        page = self.browser.get(path)
        assert page.status_code == 200, page.text
        return page

    def twice(self, page, which, /, **typed):
        """Send a form and its copy, and return the page that both lead to."""
        page = self.open(page) if isinstance(page, str) else page
        return self._twice(fill(page, which, **typed))

    def press(self, path, **fields):
        """A form that a page shows only after something has gone wrong."""
        return self._twice(replace(fill(self.open("/console"), "/logout", **fields), url=path))

    def _twice(self, form):
        cookies, before = dict(self.browser.cookies), self._stored()
        first = form.send(self.browser, follow_redirects=False)
        assert first.status_code == 303, first.text
        path = first.url.path
        route = next(route.path for route in self.routes if route.path_regex.fullmatch(path))
        landed = settled(self.browser, self.browser.send(first.next_request))
        after = self._stored()
        if asks_to_confirm(landed):
            assert after == before, f"{route} acted before it asked"
            self.confirmed.add(route)
            return self.twice(landed, "confirmed")
        assert after != before, f"{route} did nothing"
        # A browser drops the first reply of a double click, and with it any new cookie.
        second = form.send(self.site.client(cookies=cookies), follow_redirects=False)
        assert second.headers.get("location") == first.headers["location"], route
        assert second.cookies.get("cutline_login") == first.cookies.get("cutline_login"), route
        assert self._stored() == after, f"{route} acted twice"
        self.sent.add(route)
        return landed

    def _stored(self):
        return wait_until(lambda: self.site.db.read(at_rest))


def link_to(page, pattern):
    return re.search(rf'(?:href|value)="([^"]*{pattern})"', page.text)[1].replace("&amp;", "&")


def access(tour):
    site, twice = tour.site, tour.twice
    first = {"name": "First", "email": "first@example.org", "password": PASSWORD}
    tour.browser = site.client()
    twice(site.db.write(passwords.setup_link, site.clock()), "password", **first)
    twice("/console/account", "current", current=PASSWORD, password=PASSWORD + "!")
    twice("/console/account", "/logout")
    for _ in range(2):
        twice("/console/login", "password", email=first["email"], password=PASSWORD + "!")
    twice("/console/account", "/end")
    twice("/console/settings/organisation", "colour", name="Harbour School", colour="#ffdd00")
    twice("/console/settings/keys", "scopes", name="Gradebook")
    twice("/console/settings/keys", "/revoke")
    invited = twice("/console/settings", "email", name="Second", email="second@example.org")
    twice(invited, "role", role="viewer")
    member = re.search(r"/console/settings/staff/\w+", invited.text)[0]
    link = link_to(twice(member, "/password-link"), "/console/password/.+?")
    tour.browser = site.client()
    twice(link, "password", password=PASSWORD)


def integrations(tour):
    twice, url = tour.twice, tour.elsewhere
    created = twice("/console/settings/webhooks", "url", name="Records", url=url)
    twice(created, "url", name="Student records")
    webhook = re.search(r"/console/settings/webhooks/\w+", created.text)[0]
    message = twice(webhook, "/ping")
    twice(message.url.path, "/resend")
    tour.press("/console/settings/outbox/resend")
    twice(webhook, "/secret")
    twice(webhook, "/delete")
    lms = "/console/settings/lms"
    twice(lms, "/link", name="Moodle")
    addresses = dict.fromkeys(("issuer", "authorization_url", "token_url", "jwks_url"), url)
    new = {"name": "Canvas", "client_id": "1", "deployment_ids": "1", "frame_origins": url}
    listed = twice(f"{lms}/new", "issuer", **new, **addresses)
    platform = link_to(listed, r"/lms/[0-9a-f]{25}")
    twice(platform, "issuer", name="Our Canvas")
    twice(lms, "/rotate")
    twice(platform, "/delete")


def banks(tour):
    twice, scores = tour.twice, marks()
    asked = twice("/console/banks/new", "file", file="Aufgabe,Eins,Zwei,Richtig\nWas?,x,y,A")
    bank = twice(
        twice(asked, "/columns", meaning=["question", "A", "B", "answer"]), "name"
    ).url.path
    item = twice(f"{bank}/items/new", "question", question="Why?", A="a", B="b", answer="A")
    twice(link_to(item, r"/item/edit\?name=[^&]+?"), "question", question="Why not?")
    twice(twice(str(item.url), "/retire"), "/restore")
    twice(f"{bank}/items", "/shuffle")
    twice(str(item.url), "comment", comment="Too short")
    twice(twice(str(item.url), "/approve"), "/withdraw")
    ticked = re.search(r'name="draft" value="([^"]+)"', tour.open(f"{bank}/drafts").text)
    twice(f"{bank}/drafts", "/drafts", draft=ticked[1])
    twice(str(item.url), "/withdraw")
    twice(f"{bank}/drafts", "/all")
    twice(f"{bank}/settings", "/second-approver")
    flag_as_easier(tour.site, bank.rpartition("/")[2], name := item.url.params["name"])
    tour.press(f"{bank}/watch/retire", item=name)
    twice(f"{bank}/settings", "name", name="Deutsch")
    twice(f"{bank}/settings", "sure", sure="true")
    twice(twice("/console/banks/new", "file", file=sheet(scores)), "/answers")

    labelled = upload_bank(tour.api, labelled_csv(("A1", "A2"), 8))["id"]
    twice(f"/console/banks/{labelled}/placement", "levels")

    key = "item,key\n" + "".join(f"Q{n},{'ABCD'[n % 4]}\n" for n in range(1, 21))
    form = f"/console/banks/{upload_bank(tour.api, key)['id']}/calibrate/file"
    answers = sheet(choices(scores), "col")
    report = twice(twice(form, "file", file=answers, cut_scores="12 right"), "by_position")
    twice(twice(f"{report.url.path}/sheets", "file", file=answers), "by_position")


def exams(tour):
    twice, bank = tour.twice, upload_bank(tour.api, bank_csv(10))
    new = f"/console/exams/new?calibration_id={bank['calibration_id']}"
    twice(twice(new, "title", **{"selection.max_exposure": "1"}), "length")
    labelled = upload_bank(tour.api, labelled_csv(("A1", "A2"), 8))["id"]
    placed = tour.api.post("/exams/placement", json={"bank_id": labelled, "title": "English"})
    tour.press(f"/console/exams/{placed.json()['id']}/refine")
    exam = twice(f"/console/exams/new?bank_id={bank['id']}", "title", cut_scores="70").url.path
    twice(exam, "/try")
    twice(f"{exam}/certificates", "level", level="pass", valid_months="24")
    twice(f"{exam}/shorten", "too_high", too_high="1")
    people = twice(f"{exam}/people", "typed", typed="Ada King")
    twice(twice(f"{exam}/people", "typed", typed="Ada King"), "row-1")
    twice(twice(f"{exam}/people", "/open-link"), "/open-link")
    twice(f"{exam}/open-link", "entry", entry="public")
    person = link_to(people, r"/people/\w+")
    twice(person, "extra_minutes", extra_minutes="5")
    twice(person, "/link")
    twice(person, "/remove")
    twice(f"{exam}/settings", "title", title="Sums", release="by_staff")
    twice(f"{exam}/results", "/release")
    twice(f"{exam}/settings", "/close")
    twice(twice(f"{exam}/settings", "/archive"), "/restore")
    twice(f"{exam}/settings", "/delete")


def classes(tour):
    twice, _ = tour.twice, fixed_exam(tour.api)
    people = twice("/console/classes", "name", name="7B").url.path
    saved = people.removesuffix("/people")
    pupil = link_to(twice(people, "typed", typed="Ada King"), r"/people/\w+")
    preview = twice(people, "file", file="name\nBo Li")
    twice(preview, preview.url.path)
    twice(f"{saved}/exams", "exam_id")
    twice(pupil, "extra_minutes", extra_minutes="5")
    twice(pupil, "/link")
    twice(pupil, "/remove")
    twice(f"{saved}/exams", "/remove")
    twice(f"{saved}/settings", "name", name="8B")
    twice(f"{saved}/settings", "/delete")


def standards(tour):
    twice, api = tour.twice, tour.api
    start_page = f"/console/standards?bank_id={fixed_exam(api)['bank_id']}"
    twice(twice(start_page, "candidate", candidate="Can add."), "/delete")
    study = twice(start_page, "candidate", candidate="Can just add.").url.path
    twice(study, "/edit", title="Renamed")
    twice(study, "people", people="One\nTwo <two@example.org>\nThree\nFour")
    for ending in ("/invitation", "/link", "/revoke", "/remove"):
        twice(study, ending)
    panel = f"{study.removeprefix('/console')}/panellists"
    given = {"ratings": {f"Q{n}": 70 for n in range(1, 5)}, "hand_in": True}
    for number in (1, 2):
        for each in api.get(panel).json()["data"]:
            api.patch(f"{panel}/{each['id']}/rounds/{number}", json=given).raise_for_status()
        twice(study, "/close")
    twice(study, "/use")


def results(tour):
    twice, api = tour.twice, tour.api
    certified = fixed_exam(api, bank_csv(1), cut_scores=[1])
    api.put(f"/exams/{certified['id']}/certificate-rule", json={"level": "pass"})
    renamed = sat(api, certified, "learner", True, name="Bo Li")["id"]
    before = earlier_names.insert().values(attempt_id=renamed, name="Ada King")
    tour.site.db.write(lambda conn: conn.execute(before))
    twice(f"/console/attempts/{renamed}", "/certificate/name")
    running = start(api, fixed_exam(api, delivery={"time_limit_minutes": 10}))
    actions = f"/console/attempts/{running['id']}/actions"
    twice(f"{actions}/add-time", "minutes", minutes="5", reason="A fire drill.")
    twice(f"{actions}/void", "reason", reason="The wrong exam.")
    exam = miskeyed_fixed(api)
    sat(api, exam, "sitter", True, True, True, False)
    corrections = f"/console/exams/{exam['id']}/results/corrections"
    preview = twice(f"{corrections}/new?item=Q1", "reason", option="B", reason="A misprint.")
    twice(preview, preview.url.path)
    tour.press(f"{corrections}/finish")
    twice(twice(f"/console/exams/{exam['id']}/reports", "first_day").url.path, "/delete")
    many = f"/console/exams/{exam['id']}/results/actions?action=void&whole=true"
    twice(many, "reason", reason="The wrong class.")
    typed = fixed_exam(api, "item,question,answer\nQ1,Capital of Italy?,Rome", cut_scores=[1])
    as_marked_before_an_upgrade(tour.site, sat(api, typed, "typist", "Paris"), Q1="Rome.")
    twice(f"/console/exams/{typed['id']}/results/corrections/marking", "reason")
    tour.press(f"/console/exams/{typed['id']}/results/corrections/marking/keep")
    examinee = api.get("/examinees").json()["data"][0]["id"]
    screening = f"/console/exams/{sit_with_a_copier(tour.site.db).id}/results/screening"
    twice(link_to(twice(screening, "since"), r"/flags/\w+"), "note", note="They sat apart.")
    act(api, start(api, typed, "neighbour"), "void", reason="Copied from typist.")
    twice(f"/console/examinees/{examinee}", "/details", email="typist@example.org")
    twice(f"/console/examinees/{examinee}/erase", "understood", understood="true")
    note = api.get("/erasure-notes").json()["data"][0]["id"]
    twice("/console/examinees/erased/notes", "note", **{f"choice-{note}": "rewrite"})


# The first pattern that a route matches names the tour that must send its form.
def mail(tour):
    twice, api = tour.twice, tour.api
    exam = fixed_exam(api)
    path, saved = f"/exams/{exam['id']}", api.post("/classes", json={"name": "7B"}).json()["id"]
    for owner in (path, f"/classes/{saved}"):
        api.post(f"{owner}/people", json={"people": [{"examinee": "a", "email": "a@example.org"}]})
        twice(f"/console{owner}/mail", "/invitation" if owner == path else "/mail")
        twice(link_to(tour.open(f"/console{owner}/people"), r"/people/\w+"), "/invitation")
    twice(f"/console{path}/mail", "results", results="true")
    twice("/console/settings/mail", "email")
    reset = NewUser(email="reset@example.org", name="Reset", role="viewer")
    tour.site.db.write(users.create, reset, "a hash", tour.site.stamp)
    twice("/console/forgot-password", "email", email=reset.email)


TOURS = {
    mail: r"/(settings/mail|forgot-password|(exams|classes)/.*/(mail|invitation)\b)",
    integrations: "/settings/(webhooks|outbox|lms)",
    banks: "/(banks|calibrations)",
    results: r"/(attempts|examinees|exams/\{exam_id\}/reports|exams/\{exam_id\}/results)",
    exams: "/exams",
    classes: "/classes",
    standards: "/standards",
    access: "",
}
CANNOT_BE_UNDONE = r".*/(revoke|secret|rotate|remove|close|open-link|\{\w+_id\}/link|delete)"
HAS_A_BOX_TO_TICK = {"/console/banks/{bank_id}/delete"}


@pytest.mark.parametrize("walk", TOURS)
def test_a_form_that_is_sent_twice_acts_once_and_lands_in_one_place(database_url, walk):
    with mail_server() as inbox, receiving() as other:
        mailing = inbox.settings() if walk in (mail, standards) else {}
        with running_site(database_url, trusted_networks="127.0.0.1/32", **mailing) as site:
            tour = Tour(site, other.url)
            walk(tour)
    paths = {route.path for route in tour.routes}
    owners = {
        path: next(each for each, start in TOURS.items() if re.match(f"/console{start}", path))
        for path in paths
    }
    its_own = {path for path in paths if owners[path] is walk}
    assert its_own - tour.sent == set()
    final = {path for path in its_own if re.fullmatch(CANNOT_BE_UNDONE, path)}
    assert final - HAS_A_BOX_TO_TICK <= tour.confirmed
