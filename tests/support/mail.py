"""A real SMTP server on loopback, and the outbox sending to it."""

import asyncio
import re
import ssl
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email import message_from_string, policy
from functools import cached_property
from ipaddress import ip_address

from aiosmtpd.smtp import SMTP, AuthResult
from anyio.from_thread import start_blocking_portal
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cutline.services.mailings.sending import SendMail, send_mail
from cutline.settings import Settings
from cutline.web.post import PostOffice
from tests.support.sending import SendingHall

SITE = "https://exams.example.org"
PASSWORD = "p@ss/word"


@dataclass
class Received:
    recipients: list[str]
    raw: bytes

    @cached_property
    def message(self):
        return message_from_string(self.raw.decode(), policy=policy.default)

    def __getitem__(self, header):
        return self.message[header]

    @property
    def text(self):
        return self.message.get_body(["plain"]).get_content().replace("\r\n", "\n")

    @property
    def html(self):
        return self.message.get_body(["html"]).get_content()

    @property
    def path(self):
        """Of the first link."""
        return re.search(rf"{SITE}(/\S+)", self.text)[1]


@dataclass
class Inbox:
    """aiosmtpd's handler."""

    port: int = 0
    mail: list[Received] = field(default_factory=list)
    connections: int = 0
    logins: int = 0
    refusals: dict[str, str] = field(default_factory=dict)  # by recipient
    data_reply: str = "250 OK"
    hang_after: int | None = None  # keep that many, and then more without saying so

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.data_reply.startswith("2"):
            self.mail.append(Received(envelope.rcpt_tos, envelope.content))
        if self.hang_after is not None and len(self.mail) > self.hang_after:
            await asyncio.Event().wait()
        return self.data_reply

    def log_in(self, server, session, envelope, mechanism, given):
        self.logins += 1
        right = (given.login, given.password) == (b"cutline", PASSWORD.encode())
        return AuthResult(success=right, handled=False)

    def settings(self, start="smtp://", host="127.0.0.1"):
        url = f"{start}{host}:{self.port}"
        return {"smtp_url": url, "mail_from": "exams@example.org", "public_url": SITE}

    def take(self):
        taken, self.mail = self.mail, []
        return taken


@contextmanager
def mail_server(tls=None, **options):
    """`tls` is for smtps. The options are aiosmtpd's."""
    inbox = Inbox()

    def connected():
        inbox.connections += 1
        return SMTP(inbox, hostname="mail.test", authenticator=inbox.log_in, **options)

    async def listen():
        return await asyncio.get_running_loop().create_server(
            connected, "127.0.0.1", ssl=tls, port=0
        )

    with start_blocking_portal() as portal:
        server = portal.call(listen)
        inbox.port = server.sockets[0].getsockname()[1]
        try:
            yield inbox
        finally:
            portal.call(server.close)


def loopback_certificate(path):
    """A server's context for 127.0.0.1. Whoever trusts the file at `path` accepts it."""
    key, now, day = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC), timedelta(days=1)
    name = x509.Name.from_rfc4514_string("CN=mail.test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    signed = builder.add_extension(names, False).sign(key, hashes.SHA256())
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(signed.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class MailHall(SendingHall):
    def serve(self, start="smtp://", host="127.0.0.1", **options):
        self.inbox = self.cleanup.enter_context(mail_server(**options))
        self.post = PostOffice(Settings(**self.inbox.settings(start, host)), lambda: self.now)
        self.cleanup.callback(self.on_loop, self.post.close)
        self.drain.post = self.post.send
        return self.inbox

    def send(self, mailing, owner):
        return send_mail(self.run(), SendMail(mailing=mailing, owner_id=owner.id)).queued

    def arrived(self, **later):
        """What comes of the outbox now, in order of address."""
        self.deliver(**later)
        return sorted(self.inbox.take(), key=lambda each: each.recipients)


@contextmanager
def mail_hall(db):
    with ExitStack() as cleanup:
        yield MailHall(db, cleanup=cleanup)
