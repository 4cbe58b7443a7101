"""The organisation's look and its certificates, over HTTP. One server serves them all."""

import csv
import re
import shutil
from dataclasses import replace

import pytest

from cutline.services.organisation import looks
from tests.support.browsers import assert_accessible
from tests.support.exams import created, fixed_exam, refusal, sit, start
from tests.support.forms import fill
from tests.support.logos import saved
from tests.support.results import act, ok
from tests.support.site import running_site
from tests.support.taking import tree, words
from tests.support.tools import wait_until

PUBLIC = "https://exams.example.org"
SCHOOL = "Harbour <School> & Co"


@pytest.fixture(scope="module")
def site(sqlite_template, tmp_path_factory):
    path = shutil.copy(sqlite_template, tmp_path_factory.mktemp("look") / "cutline.db")
    with running_site(f"sqlite:///{path}", public_url=PUBLIC) as running:
        api = running.api()
        ok(api.patch("/organisation", json={"name": SCHOOL, "colour": "#FD0"}))
        ok(api.put("/organisation/logo", files={"file": ("logo.png", saved())}))
        yield running


def certified(api, name="Ada King", **fields):
    exam = fixed_exam(api, **fields)
    ok(api.put(f"/exams/{exam['id']}/certificate-rule", json={"level": "pass", "valid_months": 24}))
    attempt = sit(api, start(api, exam, f"id-{exam['id']}", name=name))
    return exam, attempt, attempt["url"].removeprefix(PUBLIC)


def test_every_page_for_examinees_has_the_organisations_look_and_not_cutlines(site, api):
    exam, _, ended = certified(api, delivery={"access_code": "letmein"})
    saved_class = f"/classes/{created(api.post('/classes', json={'name': '7B'}))['id']}"
    created(api.post(f"{saved_class}/people", json={"people": [{"examinee": "s1"}]}))
    new = {"title": "Spring", "exam_id": exam["id"], "candidate": "Can just add."}
    panel = f"/standards/{created(api.post('/standards', json=new))['id']}/panellists"
    links = [
        created(api.post(panel, json={"panellists": [{"name": "One"}]}))["data"][0]["url"],
        start(api, exam, "waiting", start=False)["url"],
        start(api, exam, "sitting")["url"],
        ok(api.get(f"{saved_class}/people"))["data"][0]["url"],
        ended,
        *(f"/open/{exam['open_token']}", "/take/unknown", "/nowhere", "/certificates"),
        "/lti/login",
    ]
    client, shade = site.client(), ok(api.get("/organisation"))["text_colour"]
    for link in links:
        reply = client.get(link.removeprefix(PUBLIC))
        page = tree(reply)
        assert SCHOOL in page.findtext(".//title") and SCHOOL in page.find("body").text_content()
        assert "Cutline" not in page.findtext(".//title") and "logo.svg" not in reply.text
        assert f"--brand: {shade};" in page.get("style")
    for address in page.xpath("//link[@rel='icon']/@href | //img/@src"):
        assert client.get(address).headers["content-type"] == "image/png"
    slips = tree(site.staff().get(f"/console{saved_class}/slips"))
    assert slips.get("style") is None
    assert slips.xpath("//main//img[contains(@src, 'logo.png')]/../b")[0].text_content() == SCHOOL


def test_a_change_made_through_another_worker_arrives(site):
    client = site.client()
    site.db.write(looks.change, looks.OrganisationChanges(colour="#123456"), site.stamp)
    wait_until(lambda: "--brand: #123456" in client.get("/certificates").text)
    ok(site.api().patch("/organisation", json={"colour": "#fd0"}))
    assert "--brand-given: #ffdd00" in client.get("/certificates").text


def test_a_refused_or_stale_form_changes_nothing_of_the_look(site, api):
    staff, address = site.staff(), "/console/settings/organisation"
    before, old_page = ok(api.get("/organisation")), staff.get(address)
    form = fill(old_page, "colour", name="Other")
    refused = replace(form, files={"logo": ("logo.png", b"%PDF-1.7")}).send(staff)
    assert refused.status_code == 422 and "is not a picture" in refused.text
    assert ok(api.get("/organisation")) == before
    old_page = staff.get(address)
    ok(api.patch("/organisation", json={"colour": "#fe0"}))
    assert "the colour" in fill(old_page, "colour", name="Other").send(staff).text
    assert ok(api.get("/organisation"))["name"] == SCHOOL
    assert refusal(api.patch("/organisation", json={"colour": "red; x: y"}))[0] == 422


def test_a_certificate_goes_from_the_end_page_to_a_public_page_that_opens_nothing_else(site, api):
    exam, attempt, link = certified(api, name="=Ada <b>King")
    client = site.client()
    (own,) = tree(client.get(link)).xpath("//a[contains(@href, 'certificate')]/@href")
    sheet = client.get(own)
    certificate = ok(api.get(f"/attempts/{attempt['id']}/certificate"))
    number = certificate["number"]
    assert certificate["url"] == f"{PUBLIC}/certificates/{number}"
    assert tree(sheet).xpath("//article//a/@href") == [certificate["url"]]
    assert "=Ada <b>King" in words(sheet)

    public = client.get("/certificates", params={"number": number.lower().replace("-", " ")})
    assert "is valid" in words(public) and "=Ada <b>King" in words(public)
    assert public.headers["x-robots-tag"] == "noindex"
    for secret in (link.rpartition("/")[2], attempt["id"], exam["id"]):
        assert secret not in public.text
    assert client.get(f"/take/{number}").status_code == 404

    viewer, base = site.staff("viewer"), f"/exams/{exam['id']}/certificates"
    for path in (base, f"{base}/print", f"/attempts/{attempt['id']}"):
        assert number in viewer.get(f"/console{path}").text
    (row,) = csv.DictReader(api.get(f"{base}/export").text.splitlines())
    assert (row["number"], row["status"], row["name"]) == (number, "valid", "'=Ada <b>King")
    assert "data:image/png" in api.get(f"{base}/print").text

    ok(act(api, attempt, "void"))
    assert "no longer valid" in words(client.get(f"/certificates/{number}"))
    assert client.get(own).status_code == 404
    assert number not in viewer.get(f"/console{base}/print").text
    assert ok(api.get(base))["data"][0]["status"] == "void"


def test_a_held_level_does_not_show_by_way_of_the_certificates_address(site, api):
    exam, _, passed = certified(api, delivery={"release": "by_staff"})
    failed = sit(api, start(api, exam, "other", name="Bo Li"), False)["url"].removeprefix(PUBLIC)
    replies = [site.client().get(f"{link}/certificate") for link in (passed, failed)]
    assert len({(reply.status_code, words(reply)) for reply in replies}) == 1


def test_guessing_numbers_is_limited_for_the_guesser_alone(site):
    guesser = site.client(headers={"X-Forwarded-For": "192.0.2.1"})
    statuses = [guesser.get(f"/certificates/BBBB-{n}").status_code for n in range(31)]
    assert statuses == [404] * 30 + [429]
    assert site.client().get("/certificates/BBBB").status_code == 404


def test_the_longest_names_print_on_one_sheet_of_either_paper(site, api, page):
    long = ("عبد الرحمن بن محمد " * 11)[:200].strip()
    _, _, link = certified(api, long, title="W" * 200, delivery={"language": "ar"})
    page.goto(f"{site.url}{link}/certificate")
    assert page.locator("html").get_attribute("dir") == "rtl"
    assert_accessible(page)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 794, "height": 1056})  # the lesser of each paper's sides
    assert page.evaluate("document.querySelector('footer').getBoundingClientRect().bottom") < 1000
