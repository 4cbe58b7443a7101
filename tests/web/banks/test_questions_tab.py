from tests.support import forms
from tests.support.exams import fixed_exam

BANK = "question,A,B,answer\nIs 1 < 2?,Surely,Never,A\nWhich is red?,Blood,Grass,A"


def test_a_question_without_a_name_is_headed_by_its_words(site, api):
    exam, staff = fixed_exam(api, BANK, cut_scores=["100%"]), site.staff()
    bank = f"/banks/{exam['bank_id']}"
    name = api.get(f"{bank}/items").json()["data"][0]["item"]
    page = staff.get(f"/console{bank}/item", params={"name": name}).text
    assert "<h1><bdi>Is 1 &lt; 2?</bdi></h1>" in page and f'"lead">{name}<' in page
    correcting = f"/console/exams/{exam['id']}/results/corrections"
    for path in (f"/console{bank}/items", correcting):
        page = staff.get(path).text
        assert page.index("Is 1 &lt; 2?") < page.index(f">{name}<")
    assert "key of this question" in staff.get(f"{correcting}/new", params={"item": name}).text


def test_one_press_shuffles_a_bank(site, api):
    bank, staff = f"/banks/{fixed_exam(api, BANK)['bank_id']}", site.staff()
    page = forms.send(staff, staff.get(f"/console{bank}/items"), "/shuffle")
    assert "shuffle 2 questions" in page.text
    assert api.post(f"{bank}/shuffle").json() == {"shuffled": [], "drafts": [], "kept_in_order": []}
