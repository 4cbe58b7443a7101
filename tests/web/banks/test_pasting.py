from tests.web.banks.test_console import send

TYPED = "1. Größter </textarea>?\r\na) Mars\r\n*b) Jupiter"


def test_pasted_questions_are_previewed_and_imported(site, api):
    staff = site.staff("author")
    preview = send(staff, "/console/banks/new", text=TYPED)
    assert "Import 1 question" in preview.text and "Größter &lt;/textarea&gt;?" in preview.text
    send(staff, preview.url)
    assert [bank["name"] for bank in api.get("/banks").json()["data"]] == ["Pasted questions"]


def test_a_file_beside_pasted_text_is_asked_about_and_the_text_is_kept(site):
    staff = site.staff("author")
    both = send(staff, "/console/banks/new", "question,answer\nWhy?,so", text=TYPED)
    assert both.status_code == 422 and "not both" in both.text and "*b) Jupiter" in both.text
    assert "or paste questions" in send(staff, "/console/banks/new", text=" ").text
