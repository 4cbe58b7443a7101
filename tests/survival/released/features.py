"""Use each feature that stores something, so that a release's fixture has rows in every table.

Every person is simulated. Each function returns what a later release must be able to go on with.
"""

import re
from datetime import timedelta
from pathlib import Path

from httpx import Response

from cutline.clock import utc_now
from cutline.services.demo.furnishing import furnish
from cutline.services.work.run import Run
from tests.support import logos, taking
from tests.support.cohorts import sit_with_a_copier
from tests.support.exams import answer, created, fixed_exam, option_for, sit, start, upload_bank
from tests.support.launches import Campus
from tests.support.lms import INSTRUCTOR
from tests.support.placement import labelled_csv
from tests.support.receivers import receiving
from tests.support.recordings import bank_zip, silence
from tests.support.results import act, correct, miskeyed_adaptive, ok, reread, sat
from tests.support.sitting import Hall
from tests.support.tools import wait_until
from tests.support.watching import flag_as_easier

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
PARTS = """item,question,type,A,B,C,marks
shapes,Match each shape to its sides.,match,Triangle -> 3,Square -> 4,-> 5,3
sizes,"Put these in order, smallest first.",order,0.09,0.1,0.25,1
cats,A {{cat}} has {{4}} legs.,gaps,,,,1
"""


def hours_ago(db):
    """What takes time, on the services' own clock. Gives an exam to screen, and a late attempt."""
    furnish(Run(db, "demo", utc_now))
    hall = Hall(db, utc_now() - timedelta(hours=2))
    timed = hall.fixed(title="Timed", delivery={"navigation": "free", "time_limit_minutes": 5})
    late = hall.answer(hall.start(timed, "late"))
    hall.wait(minutes=10)
    return sit_with_a_copier(db).id, hall.attempt(late).id


def adaptive_exams(site, api):
    bank = upload_bank(api, (EXAMPLES / "questions.csv").read_text())
    pilot = {"files": {"file": (EXAMPLES / "answers.csv").read_bytes()}}
    fit = created(
        api.post(f"/banks/{bank['id']}/calibrations", **pilot, data={"cut_scores": "65%"})
    )
    pooled = created(api.post("/exams", json={"title": "اختبار", "calibration_id": fit["id"]}))

    flag_as_easier(site, bank["id"], ok(api.get(f"/banks/{bank['id']}/items"))["data"][0]["item"])

    corrected = miskeyed_adaptive(api)
    sat(api, corrected, "rescored", True, True, True, True)
    ok(correct(api, corrected))
    ok(act(api, start(api, corrected, "voided"), "void"))

    levelled = {"title": "Placement", "bank_id": upload_bank(api, labelled_csv())["id"]}
    sit(api, start(api, created(api.post("/exams/placement", json=levelled)), "placed"))
    return start(api, pooled, "pooled")["id"]


def early_finish(api):
    exam = fixed_exam(api, early_finish={"min_items": 1})
    sit(api, start(api, exam, "early"), right=False)
    return answer(api, start(api, exam, "fixed"), right=False)["id"]


def going_back(api, late_id):
    """The paper that is left open has three answers, all right once the first is changed."""
    late = {"id": late_id}
    ok(act(api, late, "reopen", minutes=30))
    answer(api, reread(api, late))
    ok(api.post(f"/attempts/{late_id}/submit"))

    first = start(api, fixed_exam(api, delivery={"navigation": "free"}), "mid-paper")
    answer(api, answer(api, answer(api, first, right=False)))
    (item,) = first["step"]["items"]
    change = {"answers": {item["item"]: option_for(item)}, "flagged": True}
    return ok(api.put(f"/attempts/{first['id']}/steps/1", json=change))["id"]


def partial_credit(api):
    """One pair of two, and one gap of two: 1.5 + 0 + 0.5 marks."""
    attempt = start(api, fixed_exam(api, PARTS), "partly")
    while step := attempt["step"]:
        (item,) = step["items"]
        given = {"cats": {"1": "cat", "2": "5"}}.get(item["item"])
        if item["type"] == "match":
            part = next(each for each in item["parts"] if "Square" in each["html"])
            given = {part["id"]: next(o["id"] for o in part["options"] if "4" in o["html"])}
        path = f"/attempts/{attempt['id']}/steps/{step['number']}"
        attempt = ok(api.put(path, json={"answers": {item["item"]: given}}))
    assert attempt["result"]["score"] == 2


def listening(api):
    bank = upload_bank(api, bank_zip(silence(0.1)), "listening.zip")
    new = {"title": "Listening", "bank_id": bank["id"], "cut_scores": ["50%"]}
    attempt = start(api, created(api.post("/exams", json=new | {"delivery": {"max_plays": 2}})))
    plays = f"/attempts/{attempt['id']}/steps/1/plays"
    digest = re.search("[0-9a-f]{64}", api.get(plays).text)[0]
    ok(api.post(f"{plays}/{digest}", json={"player": "tab-1"}))
    created(api.post("/media", files={"file": ("unused.png", logos.saved())}))
    return attempt["id"]


def open_link(site, api):
    exam = fixed_exam(api, delivery={"public": True})
    visitor = site.client()
    page = taking.send(visitor, visitor.get(f"/open/{exam['open_token']}"), {"name": "Visitor"})
    assert page.url.path.startswith("/take/")


def item_review(site, api):
    bank = upload_bank(api, "item,question,answer,status\nQ1,Capital of Peru?,Lima,draft")
    created(api.post(f"/banks/{bank['id']}/comments", json={"item": "Q1", "comment": "Too easy?"}))
    renamed = site.staff("author").submit(f"/console/banks/{bank['id']}/settings", name="Drafts")
    assert renamed.status_code == 200


def standard_setting(api):
    exam = fixed_exam(api)
    new = {"title": "Spring panel", "candidate": "Can just add.", "exam_id": exam["id"]}
    study = f"/standards/{created(api.post('/standards', json=new))['id']}"
    panel = {"panellists": [{"name": f"Panellist {n}"} for n in range(3)]}
    created(api.post(f"{study}/panellists", json=panel))
    for number in (1, 2):
        for place, member in enumerate(ok(api.get(f"{study}/panellists"))["data"]):
            ratings = {f"Q{n}": 40 + 5 * (n + place) for n in range(1, 5)}
            sheet = {"ratings": ratings, "hand_in": number == 2}
            ok(api.patch(f"{study}/panellists/{member['id']}/rounds/{number}", json=sheet))
        ok(api.post(f"{study}/rounds/{number}/close"))
    ok(api.post(f"{study}/use", json={"exam_id": exam["id"]}))


def screening_and_report(api, exam_id):
    ok(api.post(f"/exams/{exam_id}/screening", json={}))
    flag = ok(api.get(f"/exams/{exam_id}/flags"))["data"][0]
    ok(api.post(f"/flags/{flag['id']}/clear", json={"note": "They revised together."}))
    period = {"first_day": "2020-01-01", "last_day": utc_now().date().isoformat()}
    created(api.post(f"/exams/{exam_id}/reports", json=period))


def certificates(api):
    """One is valid, one void and one erased, and a note on the void one names who was erased."""
    ok(api.patch("/organisation", json={"name": "Harbour School", "colour": "#7a1f3d"}))
    ok(api.put("/organisation/logo", files={"file": ("logo.png", logos.saved())}))
    exam = fixed_exam(api)
    ok(api.put(f"/exams/{exam['id']}/certificate-rule", json={"level": "pass", "valid_months": 24}))
    names = ("Valid", "Void", "Erased")
    passes = [sit(api, start(api, exam, name.lower(), name=f"Candidate {name}")) for name in names]
    numbers = [ok(api.get(f"/attempts/{each['id']}/certificate"))["number"] for each in passes]
    ok(act(api, passes[1], "void", reason="Sat beside Candidate Erased."))
    (person,) = ok(api.get("/examinees", params={"search": "Candidate Erased"}))["data"]
    assert api.delete(f"/examinees/{person['id']}").status_code == 204
    return numbers


def lms(site, api, cleanup):
    """A grade has arrived, its learner has another name since, and a launch is under way."""
    campus = Campus(site, api, fixed_exam(api), cleanup)
    connected = campus.connect()
    campus.sit(connected)
    campus.launch(connected, {"name": "Ana Renamed"})
    campus.launch(connected, user="teacher", roles=[INSTRUCTOR])
    campus.login(connected, campus.browser())
    created(api.post("/lti/registration-links", json={"name": "Another LMS"}))
    campus.settled(connected.id)


def waiting_webhook(api):
    """It is turned off with a message undelivered, so nothing is sent to its old port."""
    with receiving(lambda call: Response(503)) as receiver:
        new = {"name": "Records", "url": receiver.url}
        webhook = created(api.post("/webhooks", json=new, headers={"Idempotency-Key": "kept"}))
        sit(api, start(api, fixed_exam(api), "announced"))
        wait_until(lambda: ok(api.get("/outbox", params={"limit": 1}))["data"][0]["error"])
        ok(api.put(f"/webhooks/{webhook['id']}", json=new | {"enabled": False}))
    return {"id": webhook["id"], "secret": webhook["secret"]}


def class_with_mail(api):
    """The mail server is busy, so links wait. One pupil's result, and its mail, are held."""
    exam = fixed_exam(api, delivery={"release": "by_staff"})
    ok(api.put(f"/exams/{exam['id']}/mail/automatic", json={"results": True}))
    path = f"/classes/{created(api.post('/classes', json={'name': '7B'}))['id']}"
    people = [{"examinee": f"pupil-{n}", "email": f"pupil-{n}@example.org"} for n in (1, 2)]
    assert api.post(f"{path}/people", json={"people": people}).is_success
    ok(api.put(f"{path}/exams/{exam['id']}"))
    assert api.post(f"{path}/invitations").json()["queued"] == 2
    sit(api, api.post(f"/exams/{exam['id']}/attempts", json={"examinee": "pupil-1"}).json())
    wait_until(lambda: ok(api.get("/outbox", params={"status": "held"}))["data"])
    return exam["id"]
