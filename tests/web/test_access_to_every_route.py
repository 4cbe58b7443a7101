"""Who may reach what, stated apart from the routes. A new route fails here until it is placed."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.exams import created, put_step, start, upload_bank

ADMINISTRATOR = {"administrator"}
AUTHORS = ADMINISTRATOR | {"author"}
STAFF = AUTHORS | {"viewer"}
KEYS = {"deliver", "results", "manage", "metrics"}
EVERYONE = STAFF | KEYS | {"stranger", "examinee"}
API = "/api/v1"

# The first line that matches "METHOD path" decides.
RULES = [
    (r"\w+ /(healthz|readyz|docs|openapi.json|api/v1/openapi.json|lti/jwks)", EVERYONE),
    (r"\w+ /(console/login|console/forgot-password|lti/login|lti/launch|number-reading)", EVERYONE),
    (r"GET /", EVERYONE),
    (r"GET /(certificates.*|organisation/.*)", EVERYONE),
    (rf"GET {API}/(organisation|exams/.*/certificate-rule)", KEYS - {"metrics"}),
    (rf"GET {API}/(exams/.*/)?certificates.*", {"results"}),
    (r"GET /console/(exams|attempts)/\{\w+\}/certificate.*", STAFF),
    (r"GET /metrics", {"metrics"}),
    (rf"GET {API}/key", KEYS),
    (rf"GET {API}/exams(/\{{exam_id\}}(/people(/\{{\w+\}})?)?)?", KEYS - {"metrics"}),
    (rf"GET {API}/exams/.*/release", KEYS - {"metrics"}),
    (rf"GET {API}/classes(/\{{class_id\}}(/exams|/people(/\{{\w+\}})?)?)?", KEYS - {"metrics"}),
    (rf"(GET {API}/classes/.*/links|POST {API}/classes/.*/link)", {"deliver"}),
    (rf"GET {API}/classes/.*/mail", {"manage"}),
    (rf"GET {API}/classes/.*", {"results"}),
    (rf"GET {API}/attempts/\{{attempt_id\}}", {"deliver", "results"}),
    (rf"(GET {API}/attempts/.*/steps/.*|POST {API}/attempts/.*/(submit|plays/.*))", {"deliver"}),
    (rf"(PUT {API}/attempts/.*/steps/.*|POST {API}/exams/.*/(attempts|link))", {"deliver"}),
    (rf"GET {API}/exams/.*/links", {"deliver"}),
    (rf"POST {API}/exams/.*/tries", set()),  # it needs deliver and manage together
    (rf"GET {API}/exams/.*/(screening|flags)", {"results"}),
    (rf"GET {API}/examinees/.*/notes", {"manage"}),
    (
        rf"GET {API}/(attempts.*|examinees.*|exams/.*/(summary|results|answers|live))",
        {"results"},
    ),
    (rf"GET {API}/exams/.*/reports.*", {"results"}),
    (rf"\w+ {API}/.*", {"manage"}),
    (r"\w+ /console/(settings.*|examinees/.*/erase|examinees/erased/.*)", ADMINISTRATOR),
    (r"\w+ /console/(account.*|logout)", STAFF),
    (r"GET /console(/exams|/examinees(/\{\w+\})?)?", STAFF),
    (r"GET /console/exams/\{exam_id\}(/people|/results(/files/.*)?)?", STAFF),
    (r"GET /console/exams/.*/results/screening", STAFF),
    (r"GET /console/attempts/\{attempt_id\}(/record)?", STAFF),
    (r"GET /console/classes/.*/(settings|mail|slips|links.*|inviting/.*)", AUTHORS),
    (r"GET /console/classes.*", STAFF),
    (r"GET /console/standards/.*/report", STAFF),
    (r"\w+ /console/standards.*", AUTHORS),
    (r"GET /console/exams/.*/reports(/\{report_id\}(/json)?)?", STAFF),
    (r"\w+ /console/(exams|examinees|classes|attempts|banks|calibrations).*", AUTHORS),
]
OPENED_BY_A_SECRET = re.compile(r".*\{(token|open_token|secret)\}.*")
KEY = "zanzibar"
BANK = "item,question,answer,p_fail,p_pass\n" + "".join(
    f"Q{n},Which island is number {n}?,{KEY},0.2,0.8\n" for n in range(12)
)


def routes(site):
    return [
        (method, route.path)
        for route in iter_route_contexts(site.app.routes)
        for method in sorted(set(route.methods or ()) - {"HEAD"})
    ]


def allowed(method, path):
    found = [who for pattern, who in RULES if re.fullmatch(pattern, f"{method} {path}")]
    assert found, f"{method} {path} has no rule"
    return found[0]


def filled(path, ids):
    return re.sub(r"\{(\w+)[^}]*\}", lambda name: ids.get(name[1], "1"), path)


@pytest.fixture
def world(api):
    """The ids of a bank and its exam, with one attempt failed and one running."""
    bank = upload_bank(api, BANK)
    new = {"title": "Islands", "calibration_id": bank["calibration_id"]}
    exam = created(api.post("/exams", json=new | {"delivery": {"access_code": "hidden-code"}}))
    running, failed = start(api, exam, "running"), start(api, exam, "failed")
    while failed["step"]:
        failed = put_step(api, failed, answers={failed["step"]["items"][0]["item"]: "x"}).json()
    person = api.get(f"/exams/{exam['id']}/people").json()["data"][0]["id"]
    saved = f"/classes/{created(api.post('/classes', json={'name': '7B'}))['id']}"
    created(api.post(f"{saved}/people", json={"people": [{"examinee": "failed"}]}))
    api.put(f"{saved}/exams/{exam['id']}").raise_for_status()
    (pupil,) = api.get(f"{saved}/people").json()["data"]
    return {
        "class_id": saved.rpartition("/")[2],
        "pupil_id": pupil["id"],
        "lasting_link": pupil["url"].rpartition("/")[2],
        "bank_id": bank["id"],
        "calibration_id": bank["calibration_id"],
        "exam_id": exam["id"],
        "attempt_id": failed["id"],
        "person_id": person,
        "enrolment_id": person,
        "examinee_id": api.get("/examinees").json()["data"][0]["id"],
        "item": "Q1",
        "content": "results",
        "format": "csv",
        "file_format": "csv",
        "name": "void",
        "way": "file",
        "link": running["url"].rpartition("/")[2],
    }


def client_of(site, who, world):
    if who in STAFF:
        return site.staff(who)
    if who in KEYS:
        return site.api(scopes=[who])
    if who == "examinee":  # all that they hold is their link
        token = world["link"]
        headers = {"Authorization": f"Bearer {token}"}
        return site.client(headers=headers, cookies={"cutline_login": token})
    return site.client()


def is_refused(response):
    to_login = response.headers.get("location", "").startswith("/console/login")
    return response.status_code in (401, 403) or to_login


@pytest.mark.parametrize("who", sorted(EVERYONE))
def test_each_caller_reaches_what_it_should_and_no_more(site, world, who):
    client, wrong, seen = client_of(site, who, world), [], ""
    for method, path in routes(site):
        if OPENED_BY_A_SECRET.fullmatch(path) or path in ("/console/logout", "/lti/launch"):
            continue
        permitted = who in allowed(method, path)
        # A change that is permitted is aimed at nothing, so that the world stays as it is.
        ids = {} if permitted and method != "GET" else world
        form = {"csrf_token": getattr(client, "csrf_token", "")}
        body = {"data": form} if path.startswith("/console") and method == "POST" else {}
        url = site.url + filled(path, ids)
        response = client.request(method, url, follow_redirects=False, **body)
        if is_refused(response) == permitted or response.status_code >= 500:
            wrong.append(f"{method} {path}: {response.status_code}")
        seen += response.text
    assert wrong == []
    assert (KEY in seen) == (who in AUTHORS | {"manage"})
    assert (world["link"] in seen) == (who in AUTHORS | {"deliver"})
    assert (world["lasting_link"] in seen) == (who in AUTHORS | {"deliver"})
    assert "hidden-code" not in seen or who in AUTHORS | {"deliver", "manage"}


def test_no_route_that_a_secret_opens_yields_to_an_id_or_a_guess(site, world):
    stranger = site.client()
    for method, path in routes(site):
        if OPENED_BY_A_SECRET.fullmatch(path):
            for guess in (world["attempt_id"], world["exam_id"], world["link"][:-1]):
                ids = dict.fromkeys(("token", "open_token", "secret"), guess)
                response = stranger.request(method, filled(path, ids))
                assert 400 <= response.status_code < 500, f"{method} {path}"
                assert "Islands" not in response.text


def test_every_form_in_the_console_needs_its_token(site, world):
    staff, needs_no_login = site.staff(), ("/console/login", "/console/forgot-password")
    for method, path in routes(site):
        signed_in = not OPENED_BY_A_SECRET.fullmatch(path) and path not in needs_no_login
        if method == "POST" and path.startswith("/console") and signed_in:
            forged = staff.post(filled(path, world), data={"csrf_token": "forged"})
            assert forged.status_code == 403, path


def test_the_bare_address_leads_to_the_console(site):
    assert site.staff().get("/").url.path == "/console"
    assert site.client().get("/").url.path == "/console/login"
