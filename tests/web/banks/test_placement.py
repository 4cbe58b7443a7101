from tests.support.exams import created, refusal, upload_bank
from tests.support.forms import send, shown
from tests.support.placement import labelled_csv


def test_an_unknown_order_is_confirmed_on_the_one_form_that_publishes(site, api):
    bank, staff = upload_bank(api, labelled_csv(("<b>gold", "tin"), 8)), site.staff()
    new = {"bank_id": bank["id"], "title": "Metals"}
    assert refusal(api.post("/exams/placement", json=new))[1] == "level_order_unknown"
    assert "/placement" in staff.get(f"/console/banks/{bank['id']}").text
    page = send(staff, staff.get(f"/console/banks/{bank['id']}/placement"), "levels")
    assert "Put the levels in order" in shown(page) and "<b>gold" not in page.text
    page = send(staff, page, "levels", levels="tin\n<b>gold", in_order="true")
    assert "Results are provisional" in shown(page) and "3 earlier candidates" in shown(page)
    exam = created(api.post(f"/exams/{page.url.path.rpartition('/')[2]}/refine"))
    assert (exam["levels"], exam["version"]) == (["tin", "<b>gold"], 2)
    assert [leak["sources"] for leak in exam["leaks"]["shared"]] == [1, 3, 10]
