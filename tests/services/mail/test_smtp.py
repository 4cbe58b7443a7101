import asyncio
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cutline.errors import InvalidInput
from cutline.outbound.mail import smtp
from cutline.outbound.mail.addresses import Undeliverable, on_the_wire
from cutline.outbound.mail.message import Mailbox, Wording, as_bytes
from cutline.services.access.tokens import new_token
from cutline.services.mail import accounts
from cutline.services.outbox import leases
from cutline.settings import SmtpServer, read_settings
from tests.support.databases import on_both_databases
from tests.support.mail import Received, loopback_certificate
from tests.support.people import invite
from tests.support.tools import wait_until

LOGIN = "cutline:p%40ss%2Fword@"


def tried(hall, address="ada@example.org"):
    hall.db.write(accounts.send_test, address, hall.stamp)
    hall.deliver()
    return hall.messages()[0]


def serve_securely(hall, tmp_path, scheme, login=LOGIN, host="127.0.0.1"):
    tls = loopback_certificate(tmp_path / "mail.pem")
    if scheme == "smtps":
        return hall.serve(f"smtps://{login}", host, tls=tls, auth_require_tls=False)
    options = {"tls_context": tls, "require_starttls": True, "auth_required": True}
    return hall.serve(f"smtp+starttls://{login}", host, **options)


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"])
def test_the_password_goes_only_to_a_server_with_a_good_certificate(
    hall, tmp_path, monkeypatch, scheme
):
    unknown = serve_securely(hall, tmp_path, scheme)
    assert "certificate that is not trusted" in tried(hall).error
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mail.pem"))
    misnamed = serve_securely(hall, tmp_path, scheme, host="localhost")
    assert "mismatch" in tried(hall).error
    assert (unknown.logins, misnamed.logins) == (0, 0)
    good = serve_securely(hall, tmp_path, scheme)
    assert (len(hall.arrived(minutes=1)), good.logins > 0) == (2, True)


def test_a_server_that_offers_no_starttls_gets_no_password(hall):
    inbox = hall.serve(f"smtp+starttls://{LOGIN}", auth_require_tls=False)
    assert "STARTTLS" in tried(hall).error
    assert (inbox.logins, inbox.mail) == (0, [])


def test_a_wrong_password_is_shown_and_not_tried_for_every_message(hall, caplog):
    inbox = hall.serve("smtp://cutline:not-the-one@", auth_require_tls=False)
    exam = hall.fixed()
    invite(hall.db, exam.id, "\n".join(f"p{n}@example.org" for n in range(10)))
    hall.send("invitation", exam)
    hall.deliver()
    hall.deliver(seconds=10)
    assert (inbox.connections, set(hall.statuses())) == (1, {"waiting"})
    assert "refused the user name or password: 535" in hall.messages()[0].error
    assert "not-the-one" not in repr(hall.messages()) + caplog.text


def test_4xx_is_tried_again_and_5xx_is_shown(hall):
    hall.inbox.refusals = {"late@example.org": "451 Try later", "gone@example.org": "550 No user"}
    late, gone = tried(hall, "late@example.org"), tried(hall, "gone@example.org")
    assert (late.status, late.error) == (
        "waiting",
        "The mail server put off the address: 451 Try later",
    )
    assert (gone.status, gone.error) == (
        "failed",
        "The mail server refused the address: 550 No user",
    )
    hall.inbox.refusals = {}
    (mail,) = hall.arrived(seconds=3)
    assert (mail.recipients, mail["Message-ID"]) == ([late.recipient], f"<{late.id}@example.org>")
    for reply, status in (
        ("421 Closing", "waiting"),
        ("452 Full", "waiting"),
        ("554 Spam", "failed"),
    ):
        hall.inbox.data_reply = reply
        message = tried(hall)
        assert (message.status, message.error.endswith(reply)) == (status, True)


def test_a_refusal_that_quotes_a_link_is_kept_without_its_secret(hall):
    hall.inbox.data_reply = f"554 Listed: https://exams.example.org/take/{new_token()}, sorry"
    assert tried(hall).error.endswith("554 Listed: https://exams.example.org/take/…, sorry")


def test_a_server_that_hangs_is_left_and_tried_again(hall):
    hall.post.smtp._seconds, hall.inbox.hang_after = 0.3, 0
    assert "did not answer within 0.3 seconds" in tried(hall).error
    hall.post.smtp._seconds, hall.inbox.hang_after = 20, None
    hall.deliver(seconds=3)
    assert hall.statuses() == ["delivered"]


@on_both_databases
def test_a_kill_loses_none_and_repeats_only_those_in_flight_under_the_same_id(hall):
    exam, inbox = hall.fixed(), hall.inbox
    invite(hall.db, exam.id, "\n".join(f"p{n}@example.org" for n in range(40)))
    hall.send("invitation", exam)
    inbox.hang_after = 20
    hall.on_loop(hall.drain.start_ready)
    wait_until(lambda: len(inbox.mail) == 20 + smtp.CONNECTIONS)
    assert inbox.connections == smtp.CONNECTIONS
    hall.on_loop(hall.drain.stop)  # as when killed, it records nothing
    hall.on_loop(asyncio.sleep, 0)
    inbox.hang_after = None
    mail = hall.arrived(seconds=leases.LEASE.seconds + 1)
    assert len({each.recipients[0] for each in mail}) == 40 < len(mail) <= 40 + leases.BATCH
    assert len({(each.recipients[0], each["Message-ID"], each.text) for each in mail}) == 40


def test_addresses_outside_ascii_go_where_the_server_can_take_them(hall):
    assert tried(hall, "ada@bücher.example").status == "delivered"
    assert hall.inbox.mail[0].recipients == ["ada@xn--bcher-kva.example"]
    assert tried(hall, "josé@example.org").status == "failed"
    inbox = hall.serve(enable_SMTPUTF8=True)
    assert tried(hall, "josé@example.org").status == "delivered"
    assert inbox.mail[0].recipients == [inbox.mail[0]["To"]] == ["josé@example.org"]


@pytest.mark.parametrize(
    "address",
    ["a@b.org, c@d.org", "a@b.org\r\nRCPT TO:<c@d.org>", "A <a@b.org>", "a", "a@", "a b@c.org"],
)
def test_only_one_plain_address_is_ever_sent_to(address):
    with pytest.raises(Undeliverable):
        on_the_wire(address)


@given(st.text(min_size=1, max_size=200))
@example("x\r\nBcc: other@example.org\r\n\r\nBody")
@example("=?utf-8?q?x=0D=0ABcc:_other@example.org?=")
@example('Zoë" <other@example.org>, "x')
@example("امتحان " * 28)
def test_names_and_titles_stay_text_in_headers(words):
    sender, to = Mailbox(words, "exams@example.org"), Mailbox(words, "ada@example.org")
    raw = as_bytes("1", datetime.now(UTC), sender, to, Wording(words, words, words, "en"))
    mail = Received([], raw)
    assert raw.isascii() and max(map(len, raw.split(b"\r\n"))) <= 998
    assert len(mail.message.keys()) == 9
    assert [each.addr_spec for each in mail["To"].addresses] == ["ada@example.org"]
    if words.isprintable():
        assert mail["Subject"].split() == words.split()


def test_a_password_crosses_no_network_in_the_clear_and_shows_in_no_error(monkeypatch):
    assert SmtpServer.at("smtp://u:p@mail.example.org").security == "starttls"
    assert SmtpServer.at("smtp://u:p@127.0.0.1.example.org").security == "starttls"
    assert SmtpServer.at("smtp://u:p@127.0.0.1:2525").security == "none"
    assert SmtpServer.at("smtps://a@b.org:p@ss@mail.example.org") == SmtpServer(
        "mail.example.org", 465, "tls", "a@b.org", "p@ss"
    )
    monkeypatch.setenv("CUTLINE_SMTP_URL", "smtps://u:secret@mail.example.org")
    assert "secret" not in repr(read_settings())
    assert read_settings().missing_for_mail == ["CUTLINE_MAIL_FROM", "CUTLINE_PUBLIC_URL"]
    monkeypatch.setenv("CUTLINE_SMTP_URL", "smtps://u:secret/x@mail.example.org")
    with pytest.raises(InvalidInput, match="%2F") as raised:
        read_settings()
    assert "secret" not in str(raised.value)
