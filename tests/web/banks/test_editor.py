"""Writing each type of item, with its marks, feedback and files."""

import pytest

from cutline.services.banks import attachments, items
from cutline.services.banks.attachments import Attachment
from tests.support.browsers import assert_accessible
from tests.support.exams import created, refusal, upload_bank
from tests.support.forms import fill, shown
from tests.support.items import choice
from tests.support.taking import tree

PICTURE = b"\x89PNG a picture"
SOUND = b"ID3 a sound"
WRITTEN = {
    "match": {
        "question": "Match them.",
        "answer": "cat -> mew; answer_feedback = bark = A dog.\r\ndog -> bark\r\n-> moo",
        "penalty": "50%",
    },
    "order": {
        **{"question": "Sort them.", "A": "one", "B": "two", "C": "three", "scoring": "position"},
        **{"listed_1": "C", "feedback_1": "It comes last."},
    },
    "gaps": {
        "question": "A {{cat; answer_feedback = dog = No.}} has {{4}} legs and {{*purrs|barks}}.",
        "once": "true",
    },
    "": {
        **{"question": "Which?", "A": "this", "B": "that", "C": "neither", "answer": "A"},
        **{"listed_2": "B", "share_2": "50%", "feedback_2": "Near | but = no."},
    },
}


@pytest.fixture
def bank(api):
    return upload_bank(api, "item,question,answer\nfirst,Why?,because")["id"]


def stored(site, bank, name="new"):
    return site.db.read(items.get, bank, name).versions[0].content


def add(staff, bank, kind="", files=None, **typed):
    page = staff.get(f"/console/banks/{bank}/items/new" + (f"?type={kind}" if kind else ""))
    form = fill(page, "question", item="new", approve="true", **typed)
    form.files = files
    return form.send(staff)


def save_again(staff, bank, **typed):
    return fill(staff.get(f"/console/banks/{bank}/item/edit?name=new"), "question", **typed).send(
        staff
    )


@pytest.mark.parametrize(
    ("kind", "answer", "marks", "feedback"),
    [
        ("match", {"1": "A", "2": "A"}, 0.75, "A dog."),
        ("order", ["A", "C", "B"], 1, "It comes last."),
        ("gaps", {"1": "dog", "2": "4", "3": "A"}, 2, "No."),
        ("", "B", 1.5, "Near | but = no."),
    ],
)
def test_an_item_is_written_previewed_and_saved_again_whole(
    site, bank, kind, answer, marks, feedback
):
    staff = site.staff("author")
    page = add(staff, bank, kind, marks="3", **WRITTEN[kind])
    assert feedback in shown(page)
    item = stored(site, bank)
    assert (item.type, item.mark(answer, "point").marks) == (kind or "choice", marks)
    assert item.answer_feedback(answer, "point")[0].endswith(feedback)
    preview = staff.get(f"/console/banks/{bank}/item/preview?name=new")
    assert (preview.status_code, feedback in preview.text) == (200, False)
    assert "Nothing was different" in shown(save_again(staff, bank))


def test_a_refused_form_keeps_its_files_and_each_goes_where_it_is_named(site, bank):
    staff = site.staff("author")
    files = {"file_1": ("a.png", PICTURE), "file_2": ("b.mp3", SOUND), "file_3": ("c.txt", b"no")}
    typed = {"question": "1 < 2?", "description_1": 'A "cat"', "answer": "[file 1] -> a\nb -> c"}
    refused = add(staff, bank, "match", files, **typed)
    assert refused.status_code == 422
    assert "c.txt is not a picture, sound or film" in shown(refused)

    fill(refused, "question").send(staff)
    item = stored(site, bank)
    assert item.html.startswith('1 &lt; 2?<br><audio src="media/')
    assert (item.parts[0].html[:16], item.parts[0].text) == ('<img src="media/', 'A "cat"')
    sent = {staff.get(f"/console/banks/media/{digest}").content for digest in item.media}
    assert sent == {PICTURE, SOUND}

    assert "1 < 2? [file 1]" in shown(staff.get(f"/console/banks/{bank}/item/edit?name=new"))
    assert "Nothing was different" in shown(save_again(staff, bank))
    save_again(staff, bank, remove_1="true")
    item = stored(site, bank)
    assert (item.html, len(item.media)) == ("1 &lt; 2?", 1)


def test_a_form_with_a_file_adds_one_item_however_often_it_is_sent(site, api, bank):
    staff = site.staff("author")
    form = fill(staff.get(f"/console/banks/{bank}/items/new"), "question", answer="cat")
    form.files = {"file_1": ("a.png", PICTURE + bytes(3 * 2**20))}
    assert form.send(staff).url == form.send(staff).url
    assert [each["question"] for each in api.get(f"/banks/{bank}/items").json()["data"]] == [
        "Why?",
        "[image]",
    ]


def test_a_file_is_never_put_inside_a_tag_or_a_typed_answer(site, bank):
    file = {1: Attachment("0" * 64, "image", '"><script>')}
    html = '<a href="https://example.org/[file 1]">[file 1]</a> [file 2]'
    item = attachments.attached(choice("A", question=html, format="html"), file)
    assert item.html.count("<img") == 1
    assert item.html.endswith('alt="&quot;&gt;&lt;script&gt;"></a> [file 2]')
    files = {"file_1": ("a.png", PICTURE)}
    refused = add(site.staff("author"), bank, "", files, question="What?", answer="[file 1]")
    assert "stands where no file can be shown" in shown(refused)


def test_the_page_that_corrects_a_key_shows_the_items_picture(site, api, bank):
    staff = site.staff("author")
    add(staff, bank, "", {"file_1": ("a.png", PICTURE)}, question="What?", answer="cat")
    exam = created(api.post("/exams", json={"title": "T", "bank_id": bank, "cut_scores": ["2"]}))
    page = staff.get(f"/console/exams/{exam['id']}/results/corrections/new?item=new")
    (source,) = tree(page).xpath("//main//img/@src")
    assert staff.get(source).content == PICTURE


def test_the_api_takes_files_marks_and_the_new_types(api, bank):
    file = created(api.post("/media", files={"file": ("a.png", PICTURE)}))
    assert refusal(api.post("/media", files={"file": ("a.png", b"no")})) == (422, "unknown_media")
    question = f'<img src="media/{file["digest"]}" alt="A pet"> is a {{{{cat}}}}.'
    fields = {"question": question, "format": "html", "marks": 2}
    (version,) = created(api.post(f"/banks/{bank}/items", json=fields))["versions"]
    content = version["content"]
    assert (content["type"], content["marks"], content["media"]) == ("gaps", 2, [file["digest"]])
    assert content["parts"][0]["asks"]["key"] == ["cat"]
    assert api.put(f"/banks/{bank}/items/Q2", json=version["fields"]).json()["version"] == 1


def test_each_kind_of_editor_is_accessible(site, bank, page):
    staff = site.staff("author")
    page.context.add_cookies(
        [{"name": name, "value": value, "url": site.url} for name, value in staff.cookies.items()]
    )
    page.set_viewport_size({"width": 360, "height": 740})
    for kind, typed in WRITTEN.items():
        form = fill(
            staff.get(f"/console/banks/{bank}/items/new?{kind and 'type='}{kind}"),
            "question",
            **typed,
        )
        form.files = {"file_1": ("a.png", PICTURE)}
        address = str(form.send(staff).url)
        for url in (address, address.replace("/item?", "/item/edit?")):
            page.goto(url)
            assert_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_file_stays_in_the_html_where_a_tag_would_reorder_the_answers():
    zebra = f'<img src="media/{"0" * 64}" alt="Zebra">'
    fields = items.ItemFields(
        item="Q", question="Which?", answer=f"a -> {zebra}\nb -> apple", format="html"
    )
    for item in (
        items.read_fields(fields.model_copy(update={"answer": answer}))
        for answer in (fields.answer, fields.answer.replace("Zebra", "zebra"))
    ):
        written, files = items.editable(item)
        assert attachments.attached(items.read_fields(written), files) == item
        assert bool(files) == (item.options[0].text == "Zebra")


def test_a_matching_item_is_found_by_what_is_to_be_matched(api, bank):
    fields = {"question": "Match.", "answer": "walrus -> tusk\nbee -> sting"}
    created(api.post(f"/banks/{bank}/items", json=fields))
    found = api.get(f"/banks/{bank}/items", params={"search": "walrus"}).json()["data"]
    assert [each["key"] for each in found] == [["walrus: tusk", "bee: sting"]]
