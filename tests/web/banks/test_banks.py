import io
import json
import zipfile

import pytest
from sqlalchemy import func, select

from cutline.db.tables import banks as tables
from tests.support.answer_sheets import plain_bank
from tests.support.databases import on_both_databases
from tests.support.exams import (
    adaptive_exam,
    answer,
    bank_csv,
    created,
    fixed_exam,
    refusal,
    sit,
    start,
    upload_bank,
)
from tests.support.tools import wait_until

SCRIPTS = (
    "item,question,A,B,answer,topic\n"
    "tr/1,İstanbul'da IŞIK hangi renktir?,Sarı,Yeşil,A,Coğrafya\n"
    "中文,北京是哪个国家的首都,中国,日本,A,地理\n"
    "ar,ما هِيَ عاصمة مصر؟,القاهرة,دمشق,A,جغرافيا\n"
    "share,Is 50% a half?,Yes,No,A,=Sums\n"
)
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle r="80"/></svg>'


def zip_with_picture():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(
            "b.csv", "item,question,answer,image,alt\nP,Which shape?,circle,c.svg,Round"
        )
        archive.writestr("c.svg", SVG)
    return buffer.getvalue()


def row_counts(site):
    stored = (
        tables.banks,
        tables.bank_items,
        tables.item_versions,
        tables.calibrations,
        tables.calibration_items,
    )
    return site.db.read(
        lambda conn: [conn.scalar(select(func.count()).select_from(t)) for t in stored]
    )


def names(api, bank_id, **query):
    reply = api.get(f"/banks/{bank_id}/items", params=query)
    return [line["item"] for line in reply.json()["data"]]


def correct(api, bank_id, text):
    return api.put(f"/banks/{bank_id}/file", files={"file": ("sums.csv", text)})


@on_both_databases
def test_a_broken_file_or_a_preview_stores_nothing(site, api):
    bank = upload_bank(api, bank_csv(5))
    before = row_counts(site)
    bad_parameter = bank_csv(5) + "\nQ6,Six?,1,2,3,4,A,odd,0.2,seven"
    for broken in ("", "<?xml version='1.0'?><quiz><question", b"PK\x03\x04cut off", bad_parameter):
        assert api.post("/banks", files={"file": ("b", broken)}).status_code == 422
        assert correct(api, bank["id"], broken).status_code == 422
    file = {"file": ("sums.csv", bank_csv(6))}
    preview = api.post("/bank-previews", params={"bank_id": bank["id"]}, files=file).json()
    assert preview["changes"]["new"] == ["Q6"]
    assert api.post("/bank-previews", files=file).json()["id"] is None
    wait_until(lambda: row_counts(site) == before)


def test_unknown_columns_are_listed_and_can_be_mapped(api):
    file = {"file": ("b.csv", "Aufgabe,Eins,Zwei,Richtig\nWas ist 1 + 1?,zwei,drei,A")}
    refused = api.post("/banks", files=file)
    assert refusal(refused) == (422, "unknown_columns")
    meanings = ("question", "A", "B", "answer")
    mapping = json.dumps(dict(zip(refused.json()["found"], meanings, strict=True)))
    bank = created(api.post("/banks", files=file, data={"mapping": mapping}))
    assert bank["sample"][0]["key"] == ["zwei"]
    assert api.post("/banks", files=file, data={"mapping": "[1]"}).status_code == 422


@on_both_databases
def test_any_script_is_intact_in_search_page_and_export(site, api):
    bank_id = upload_bank(api, SCRIPTS)["id"]
    searches = {"istanbul ışık": "tr/1", "首都": "中文", "هي عاصمة": "ar", "%": "share"}
    for words, name in searches.items():
        assert names(api, bank_id, search=words) == [name]
    assert names(api, bank_id, topic="地理") == ["中文"]
    assert api.get(f"/banks/{bank_id}/items/tr/1").json()["key"] == ["Sarı"]
    assert "القاهرة" in site.staff().get(f"/console/banks/{bank_id}/item?name=ar").text
    for format in ("csv", "xlsx", "qti"):
        exported = api.get(f"/banks/{bank_id}/export", params={"format": format}).content
        copy = upload_bank(api, exported, "copy")
        lines = api.get(f"/banks/{bank_id}/items").json()["data"]
        for theirs, own in zip(copy["sample"], lines, strict=True):
            assert theirs | {"version_id": own["version_id"]} == own


@on_both_databases
def test_lists_page_without_gaps_or_repeats(api):
    first, second = plain_bank(api, 7), plain_bank(api, 2)
    seen, cursor = [], ""
    while cursor is not None:
        query = {"limit": 2, "topic": "odd", "cursor": cursor}
        page = api.get(f"/banks/{first}/items", params=query).json()
        seen, cursor = seen + [line["item"] for line in page["data"]], page["next_cursor"]
    assert seen == ["Q1", "Q3", "Q5", "Q7"]
    assert api.get(f"/banks/{first}/items?cursor=x").status_code == 422
    api.patch(f"/banks/{second}", json={"name": "Renamed"})
    listed = [(bank["name"], bank["item_count"]) for bank in api.get("/banks").json()["data"]]
    assert listed == [("Renamed", 2), ("sums", 7)]


@on_both_databases
@pytest.mark.parametrize("make_exam", [fixed_exam, adaptive_exam])
def test_edits_and_uploads_change_no_running_attempt_or_old_result(api, make_exam):
    exam = make_exam(api)
    bank_id, finished = exam["bank_id"], sit(api, start(api, exam, "early"))
    running = answer(api, start(api, exam, "late"))
    pending = f"/banks/{bank_id}/items/{running['step']['items'][0]['item']}"
    assert api.put(pending, json={"question": "Other?", "answer": "yes"}).json()["version"] == 2
    assert api.patch(pending, json={"state": "retired"}).json()["state"] == "retired"
    wrong = "item,question,A,B,answer\n" + "".join(f"Q{n},Eh {n}?,x,y,B\n" for n in range(1, 4))
    assert correct(api, bank_id, wrong).status_code == 200
    assert api.get(f"/attempts/{finished['id']}").json() == finished
    assert api.get(f"/attempts/{running['id']}").json() == running
    assert sit(api, running)["result"]["level"] == "pass"


def test_a_picture_outlasts_an_edit_and_an_export_and_is_for_managers_only(site, api):
    bank_id = upload_bank(api, zip_with_picture(), "b.zip")["id"]
    item = f"/banks/{bank_id}/items/P"
    fields = api.get(item).json()["versions"][0]["fields"]
    (digest,) = api.put(item, json=fields | {"answer": "disc"}).json()["versions"][0]["content"][
        "media"
    ]
    assert api.get(f"/media/{digest}").headers["content-type"] == "image/svg+xml"
    exported = zipfile.ZipFile(io.BytesIO(api.get(f"/banks/{bank_id}/export").content))
    assert any(digest in name for name in exported.namelist())
    other = site.api(scopes=["deliver", "results"])
    for path in (f"/media/{digest}", item, f"/banks/{bank_id}/export"):
        assert other.get(path).status_code == 403
    invented = fields | {"question": f'<img src="media/{"0" * 64}" alt="x">'}
    assert refusal(api.put(item, json=invented)) == (422, "invalid_input")


@on_both_databases
def test_only_a_bank_without_exams_can_be_deleted_and_it_leaves_nothing(site, api):
    used = fixed_exam(api)["bank_id"]
    before = row_counts(site)
    spare = upload_bank(api, bank_csv(5))["id"]
    api.put(f"/banks/{spare}/items/Q1", json={"question": "Other?", "answer": "yes"})
    assert api.delete(f"/banks/{spare}").status_code == 204
    assert refusal(api.delete(f"/banks/{used}")) == (409, "bank_in_use")
    wait_until(lambda: row_counts(site) == before)


def test_the_templates_import_whole(api):
    for format in ("csv", "xlsx"):
        bank = upload_bank(api, api.get("/bank-template", params={"format": format}).content)
        assert (bank["item_count"], bank["skipped"], bank["warnings"]) == (8, [], [])


def test_a_call_can_name_the_state_that_it_means_to_change(api):
    bank_id, file = plain_bank(api, 2), {"file": ("sums.csv", bank_csv(3))}
    seen = api.post("/bank-previews", params={"bank_id": bank_id}, files=file).json()["revision"]
    item, fields = f"/banks/{bank_id}/items/Q1?replaces=1", {"question": "Other?", "answer": "yes"}
    assert api.put(item, json=fields).json()["version"] == 2
    assert refusal(api.put(item, json=fields | {"answer": "no"})) == (409, "item_changed")
    late = api.put(f"/banks/{bank_id}/file", params={"revision": seen}, files=file)
    assert refusal(late) == (409, "bank_changed")
