"""Review and the bank watch, through the console and the API."""

from tests.support.exams import created, refusal, upload_bank
from tests.support.forms import fill, send, shown

DRAFTS = "item,question,answer,status,reference\nQ1,Why?,so,draft,Handbook\nQ2,How?,thus,draft,\n"


def test_drafts_are_approved_in_one_step_at_publishing_but_not_from_a_stale_page(site, api):
    staff, bank = site.staff("author"), upload_bank(api, DRAFTS)["id"]
    stale = staff.get(f"/console/exams/new?bank_id={bank}")
    assert "Every question in this bank is still a draft" in shown(stale)
    api.put(f"/banks/{bank}/items/Q2", json={"question": "When?", "answer": "now"})
    refused = send(staff, stale, "/all")
    assert "nothing was approved" in shown(refused)
    assert "When?" in shown(refused)
    ready = send(staff, staff.get(stale.url), "/all")
    assert (ready.url, "2 items approved" in shown(ready)) == (stale.url, True)

    new = staff.get(f"/console/banks/{bank}/items/new")
    for name, button in (("A", {}), ("B", {"approve": "true"})):
        fill(new, "question", question="What?", answer="that", item=name, **button).send(staff)
    waiting = api.get(f"/banks/{bank}/items", params={"status": "draft"}).json()["data"]
    assert [(each["item"], each["state"]) for each in waiting] == [("A", "draft")]
    assert "About 100 attempts" in shown(staff.get(f"/console/banks/{bank}/watch"))
    assert api.get(f"/banks/{bank}/watch").json()["items"] == []


def test_a_key_reviews_until_a_second_person_is_required(api):
    bank = f"/banks/{upload_bank(api, DRAFTS)['id']}"
    item = created(api.post(f"{bank}/comments", json={"item": "Q1", "comment": "Fine"}))
    assert (item["reference"], item["notes"][0]["text"]) == ("Handbook", "Fine")
    seen = {"Q1": item["version_id"], "Q2": item["version_id"]}
    done = api.post(f"{bank}/approvals", json={"items": seen}).json()
    assert (done["approved"], list(done["refused"])) == (["Q1"], ["Q2"])
    assert api.patch(bank, json={"second_approver": True}).json()["draft_count"] == 1
    approval = api.patch(f"{bank}/items/Q2", json={"status": "approved"})
    assert refusal(approval) == (409, "second_approver")
    assert api.patch(bank, json={"second_approver": False}).status_code == 403
    assert api.patch(f"{bank}/items/Q1", json={"status": "draft"}).json()["state"] == "draft"
