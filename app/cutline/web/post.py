"""Word mail and hand it to the operator's server. Its links never come from a request."""

from collections.abc import Callable
from datetime import datetime
from email.utils import parseaddr
from ipaddress import ip_address
from urllib.parse import urlsplit

from sqlalchemy import Connection

from cutline.db.database import Database
from cutline.errors import Conflict
from cutline.outbound.guard import CallFailed
from cutline.outbound.mail.addresses import Undeliverable, on_the_wire
from cutline.outbound.mail.message import Mailbox, Wording, as_bytes
from cutline.outbound.mail.smtp import Smtp
from cutline.services.organisation import looks
from cutline.services.outbox.letters import Envelope, Letter, no_post
from cutline.settings import Settings, SmtpServer
from cutline.web.rendering.mail import word


class PostOffice:
    def __init__(self, settings: Settings, now: Callable[[], datetime]) -> None:
        self.missing = settings.missing_for_mail
        self.server = SmtpServer.at(settings.smtp_url) if settings.smtp_url else None
        self.sender, self.site = settings.mail_from or "", settings.address()
        usable = self.server if self.ready else None
        self.smtp = Smtp(usable, _greeting_name(self.site), now) if usable else None

    @property
    def ready(self) -> bool:
        return not self.missing

    def check_ready(self) -> None:
        if self.missing:
            raise Conflict(
                f"Cutline cannot send mail until whoever runs it sets {', '.join(self.missing)}.",
                code="mail_not_set_up",
            )

    async def preview(self, db: Database, write: Callable[[Connection], Letter]) -> Wording:
        return word(await db.read(write), await db.read(looks.get), self.site)

    async def send(self, envelope: Envelope) -> None:
        if self.smtp is None:
            return await no_post(envelope)
        letter, sender = envelope.letter, self._sender(envelope.look.own_name)
        to = Mailbox(letter.name or "", on_the_wire(letter.address))

        def write() -> bytes:
            wording = word(letter, envelope.look, self.site)
            return as_bytes(envelope.id, envelope.at, sender, to, wording)

        return await self.smtp.send(sender.address, to.address, write)

    def close(self) -> None:
        if self.smtp:
            self.smtp.close()

    def _sender(self, organisation: str | None) -> Mailbox:
        name, address = parseaddr(self.sender)
        try:
            return Mailbox(name or organisation or "", on_the_wire(address))
        except Undeliverable:
            raise CallFailed("CUTLINE_MAIL_FROM is not an address that mail can be from.") from None


def _greeting_name(site: str) -> str:
    """What EHLO calls this machine. SMTP has its own spelling for a bare address."""
    host = urlsplit(site).hostname or "localhost"
    try:
        return f"[{host}]" if ip_address(host).version == 4 else f"[IPv6:{host}]"
    except ValueError:
        return host.encode("idna").decode()
