import pytest

from cutline.web.take import numbers, open_link
from tests.support.databases import on_both_databases
from tests.support.exams import fixed_exam, start
from tests.support.taking import finish, heading, send, sum_option, tree, words

CODE = "KMPT-7R4X"


def open_exam(api):
    exam = fixed_exam(api, delivery={"access_code": CODE})
    return exam, f"/open/{exam['open_token']}"


def join(client, link, name="Examinee One", code=CODE):
    return send(client, client.get(link), {"name": name, "code": code})


def resume(client, link, code):
    return send(client, client.get(link), {"resume_code": code}, form=-1)


def resume_code(page):
    return words(page, "//*[@class='resume-code']//strong")


@on_both_databases
def test_someone_who_joins_is_unverified_and_resumes_by_their_code(site, api, client):
    _, link = open_exam(api)
    ready = join(client, link, code=" kmpt 7r4x")
    assert "Examinee One · name not verified" in words(ready, "//header")
    first = send(client, ready)
    send(client, first, sum_option(first))
    typed = resume_code(ready).lower().replace("-", " ")
    assert heading(resume(site.client(), link, typed)) == "Question 2 of 4"
    assert resume(client, open_exam(api)[1], typed).status_code == 422


def test_typing_someone_elses_name_never_opens_their_attempt(api, client):
    exam, link = open_exam(api)
    on_roster = start(api, exam, "Examinee One")
    first, second = join(client, link), join(client, link)
    assert len({on_roster["url"], str(first.url), str(second.url)}) == 3
    assert resume_code(first) != resume_code(second)


def test_a_double_click_makes_one_examinee_and_another_name_makes_another(api, client):
    form = client.get(open_exam(api)[1])
    first, again, other = (send(client, form, {"name": name, "code": CODE}) for name in "AAB")
    assert first.url == again.url != other.url
    assert resume_code(first) == resume_code(again)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [("A", "wrong", "not the access code"), (" ", CODE, "Enter your name")],
)
def test_a_mistake_is_named_and_the_rest_is_kept(api, client, name, code, message):
    page = join(client, open_exam(api)[1], name, code)
    assert page.status_code == 422
    assert message in words(page, "//*[@autofocus]")
    assert f'value="{code}"' in page.text


def test_one_guesser_is_stopped_without_stopping_the_class(api, client):
    _, link = open_exam(api)
    statuses = [join(client, link, "Guesser", f"guess-{n}").status_code for n in range(12)]
    assert statuses == [422] * 10 + [429] * 2
    assert join(client, link, "Guesser").status_code == 429
    assert join(client, link, "Classmate").status_code == 200


def test_an_address_is_limited_by_its_wrong_codes_alone(api, client, monkeypatch):
    monkeypatch.setattr(open_link, "WRONG_CODES_PER_ADDRESS", "3/minute")
    _, link = open_exam(api)
    assert all(join(client, link, f"Pupil {n}").status_code == 200 for n in range(5))
    assert [join(client, link, f"N{n}", "wrong").status_code for n in range(4)][-2:] == [422, 429]
    assert [resume(client, link, "wrong").status_code for _ in range(4)][-2:] == [422, 429]


def test_after_closing_nobody_joins_but_a_resume_code_still_works(api, client):
    exam, link = open_exam(api)
    form, ready = client.get(link), join(client, link)
    api.post(f"/exams/{exam['id']}/close")
    late = send(client, form, {"name": "Late", "code": CODE})
    assert (late.status_code, "has closed" in words(late)) == (409, True)
    assert resume(client, link, resume_code(ready)).url == ready.url


def test_there_is_no_open_link_without_an_access_code(api, client):
    link = f"/open/{fixed_exam(api)['open_token']}"
    assert client.get(link).status_code == 404
    assert client.post(link, data={"name": "A", "code": ""}).status_code == 404


def test_a_public_link_asks_what_staff_chose_and_says_when_it_is_full(site, api, client):
    asks = {"ask_name": "no", "ask_email": "required", "consent": "<b>Write to me</b>"}
    exam = fixed_exam(api, delivery={"public": True, "joins_per_day": 1} | asks)
    form = client.get(api.get(f"/exams/{exam['id']}/open-link").json()["url"])
    typed = {"name": "Unasked", "email": "a@example.org"}
    wrong = words(send(client, form, {"email": "a@example"}), "//*[@autofocus]")
    assert "Enter an email address" in wrong and "Tick the box" in wrong
    api.patch(f"/exams/{exam['id']}", json={"delivery": {"consent": "<b>Call me</b>"}})
    form = send(
        client, form, typed | {"consent": tree(form).get_element_by_id("consent").get("value")}
    )
    assert "wording has changed" in words(form) and "<b>Call me</b>" in words(form)
    typed["consent"] = tree(form).get_element_by_id("consent").get("value")
    finish(client, send(client, send(client, form, typed)))
    [person] = api.get(f"/exams/{exam['id']}/people").json()["data"]
    assert (person["name"], person["email"]) == (None, "a@example.org")
    assert "a@example.org" in words(site.staff().get(f"/console/exams/{exam['id']}/results"))
    full = send(client, form, typed | {"email": "b@example.org"})
    assert (full.status_code, "Too many people" in words(full)) == (429, True)


def test_only_the_link_and_its_attempts_can_be_framed_and_only_by_the_chosen_sites(api, client):
    def ancestors(page):
        return page.headers["content-security-policy"].partition("frame-ancestors ")[2]

    exam, link = open_exam(api)
    assert ancestors(client.get(link)) == "'none'"
    path, origin = f"/exams/{exam['id']}", "https://school.example"
    api.patch(path, json={"title": '"><b>', "delivery": {"frame_origins": [origin.upper() + "/"]}})
    ready = join(client, link)
    assert {ancestors(each) for each in (ready, join(client, link, code="wrong"))} == {origin}
    assert ancestors(client.get(start(api, exam)["url"])) == "'none'"
    assert "<b>" not in api.get(f"{path}/open-link").json()["snippet"]
    api.patch(path, json={"delivery": {"frame_origins": []}})
    assert ancestors(client.get(ready.url)) == "'none'"


def test_forms_sent_to_an_open_link_are_limited_for_each_address(api, client, monkeypatch):
    monkeypatch.setattr(open_link, "JOINS_PER_ADDRESS", "2/minute")
    _, link = open_exam(api)
    assert [join(client, link, name).status_code for name in "ABC"] == [200, 200, 429]


def test_reading_numbers_is_limited_for_each_address(client, monkeypatch):
    monkeypatch.setattr(numbers, "READINGS_PER_ADDRESS", "2/minute")
    sent = [client.post("/number-reading", data={"typed": "1"}) for _ in range(3)]
    assert [each.status_code for each in sent] == [200, 200, 429]
