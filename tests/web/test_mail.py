from tests.support.exams import created, fixed_exam, refusal
from tests.support.forms import send
from tests.support.mail import SITE, mail_server
from tests.support.site import running_site
from tests.support.tools import wait_until

PEOPLE = [{"examinee": name, "email": f"{name}@example.org"} for name in ("ada", "gone")]


def test_with_no_server_nothing_is_queued_and_the_console_says_how_to_set_one(site, api):
    exam, staff = fixed_exam(api), site.staff()
    path = f"/exams/{exam['id']}"
    created(api.post(f"{path}/people", json={"people": PEOPLE}))
    assert refusal(api.post(f"{path}/invitations")) == (409, "mail_not_set_up")
    assert api.get("/outbox").json()["data"] == []
    assert "Your link to" in api.get(f"{path}/mail/previews/invitation").json()["subject"]
    for page in (f"/console{path}/mail", "/console/settings/mail"):
        assert "CUTLINE_SMTP_URL" in staff.get(page).text
    assert "cutline user reset-password" in site.client().get("/console/forgot-password").text


def test_links_ignore_the_requests_host_and_a_reset_tells_nobody_of_an_account(database_url):
    with mail_server() as inbox, running_site(database_url, **inbox.settings()) as site:
        api, staff, elsewhere = site.api(), site.staff(), {"Host": "evil.example"}
        inbox.refusals = {"gone@example.org": "550 No such user"}
        path = f"/exams/{fixed_exam(api)['id']}"
        created(api.post(f"{path}/people", json={"people": PEOPLE}))
        sent = api.post(f"{path}/invitations", headers=elsewhere)
        assert (sent.status_code, sent.json()) == (202, {"queued": 2, "without_address": 0})
        done = {"invitation": {"delivered": 1, "failed": 1}}
        wait_until(lambda: api.get(f"{path}/mail").json()["messages"] == done)
        ada, gone = api.get(f"{path}/people").json()["data"]
        assert SITE + inbox.take()[0].path == ada["url"]
        assert gone["mail"][0]["status"] == "failed"
        for page in ("people", "mail", f"people/{gone['id']}"):
            assert "550 No such user" in staff.get(f"/console{path}/{page}").text

        stranger = site.client(headers=elsewhere)
        staff.submit("/console/settings/staff", name="New", email="new@example.org", role="viewer")
        welcome = wait_until(inbox.take)[0].path
        send(stranger, stranger.get(welcome), "password", password="several unrelated words")
        form = "/console/forgot-password"
        replies = [stranger.post(form, data={"email": f"{n}@example.org"}) for n in ("no", "new")]
        assert len({(each.status_code, each.url, each.text) for each in replies}) == 1
        (reset,) = wait_until(inbox.take)
        assert "new@example.org" in stranger.get(reset.path).text
        assert "evil" not in reset.text + reset.html
        forged = {"headers": {"Origin": "https://example.net"}, "data": {"email": "a@example.org"}}
        assert stranger.post(form, **forged).status_code == 403
        flood = [stranger.post(form, data={"email": "no@example.org"}) for _ in range(9)]
        assert flood[-1].status_code == 429
