"""Hand messages to the operator's SMTP server, over a few connections that are used again."""

import asyncio
import re
import ssl
from collections.abc import Callable
from datetime import datetime, timedelta

import aiosmtplib
from aiosmtplib import SMTP, SMTPException, SMTPResponseException

from cutline.outbound.guard import CallFailed
from cutline.outbound.mail.addresses import Undeliverable
from cutline.settings import SmtpServer

CONNECTIONS = 3  # some providers allow an account no more
REPLY_SECONDS = 20
IDLE_SECONDS = 4
# After a connection fails, the messages behind it fail with it and open none of their own.
REST = timedelta(seconds=1)
# Providers lock an account whose password is tried too often.
REST_AFTER_LOGIN = timedelta(minutes=1)
# The secret part of a link, which a spam filter may quote and not all staff may see.
_LINK_SECRET = re.compile(r"(?<=/)[\w-]{32,}")


class Smtp:
    def __init__(
        self,
        server: SmtpServer,
        own_name: str,
        now: Callable[[], datetime],
        seconds: float = REPLY_SECONDS,
    ) -> None:
        self._server, self._own_name, self._now, self._seconds = server, own_name, now, seconds
        self._turns = asyncio.Semaphore(CONNECTIONS)
        self._opening = asyncio.Lock()
        self._context: ssl.SSLContext | None = None
        self._idle: dict[SMTP, asyncio.TimerHandle] = {}
        self._fault: tuple[str, datetime] | None = None  # and until when it is believed

    async def send(self, sender: str, recipient: str, write: Callable[[], bytes]) -> None:
        """Raise `Undeliverable` for a lasting refusal of this message, or else `CallFailed`.

        Each is written at its turn, so that a batch never holds the event loop all at once.
        """
        options = [] if (sender + recipient).isascii() else ["SMTPUTF8"]
        async with self._turns:
            client = self._reused() or await self._opened()
            try:
                await client.sendmail(sender, [recipient], write(), mail_options=options)
            except aiosmtplib.SMTPNotSupported:
                raise Undeliverable(
                    "The mail server takes no address with letters outside ASCII before its @."
                ) from None
            except aiosmtplib.SMTPRecipientsRefused as refused:
                raise self._refusal("the address", refused.recipients[0]) from None
            except aiosmtplib.SMTPDataError as refused:
                raise self._refusal("the message", refused) from None
            except aiosmtplib.SMTPSenderRefused as refused:
                # That is about the settings, so the message waits for them to be mended.
                said = self._said(refused)
                raise CallFailed(f"The mail server refused the sender: {said}") from None
            except (SMTPException, OSError) as error:
                client.close()
                raise CallFailed(self._explained(error)) from None
            finally:
                self._keep(client)

    def close(self) -> None:
        for client in list(self._idle):
            self._drop(client)

    def _reused(self) -> SMTP | None:
        while self._idle:
            client, timer = self._idle.popitem()
            timer.cancel()
            if client.is_connected:
                return client
        return None

    def _keep(self, client: SMTP) -> None:
        if client.is_connected:
            loop = asyncio.get_running_loop()
            self._idle[client] = loop.call_later(IDLE_SECONDS, self._drop, client)

    def _drop(self, client: SMTP) -> None:
        self._idle.pop(client).cancel()
        client.close()

    async def _opened(self) -> SMTP:
        server = self._server
        async with self._opening:
            if self._fault and self._now() < self._fault[1]:
                raise CallFailed(self._fault[0])
            trust = None if server.security == "none" else await self._trust()
            client = SMTP(
                hostname=server.host,
                port=server.port,
                username=server.user,
                password=server.password,
                local_hostname=self._own_name,
                use_tls=server.security == "tls",
                start_tls=server.security == "starttls",
                tls_context=trust,
                timeout=self._seconds,
            )
            try:
                await client.connect()
            except (SMTPException, OSError, UnicodeError) as error:
                login = isinstance(error, aiosmtplib.SMTPAuthenticationError)
                rest = REST_AFTER_LOGIN if login else REST
                self._fault = self._explained(error), self._now() + rest
                raise CallFailed(self._fault[0]) from None
            return client

    async def _trust(self) -> ssl.SSLContext:
        """It checks the chain and the host's name. `SSL_CERT_FILE` names a private authority."""
        self._context = self._context or await asyncio.to_thread(ssl.create_default_context)
        return self._context

    def _refusal(self, what: str, refused: SMTPResponseException) -> CallFailed:
        if refused.code >= 500:
            return Undeliverable(f"The mail server refused {what}: {self._said(refused)}")
        return CallFailed(f"The mail server put off {what}: {self._said(refused)}")

    def _explained(self, error: BaseException) -> str:
        where = f"The mail server at {self._server.host}:{self._server.port}"
        cause = error.__cause__ if isinstance(error.__cause__, ssl.SSLError) else error
        match cause:
            case ssl.SSLCertVerificationError(verify_message=why):
                return f"{where} has a certificate that is not trusted: {why}."
            case ssl.SSLError():
                return f"{where} did not agree on TLS. Port 587 usually takes smtp+starttls://."
            case aiosmtplib.SMTPAuthenticationError():
                return f"{where} refused the user name or password: {self._said(cause)}"
            case SMTPResponseException():
                return f"{where} answered: {self._said(cause)}"
            case TimeoutError():
                return f"{where} did not answer within {self._seconds:g} seconds."
            case OSError() | UnicodeError():
                return f"{where} could not be reached, or hung up."
        return f"{where} cannot be used: {cause}"

    def _said(self, refused: SMTPResponseException) -> str:
        """Short and printable. A server may quote the password that it was given."""
        password = self._server.password
        said = refused.message.replace(password, "…") if password else refused.message
        said = _LINK_SECRET.sub("…", said)
        printable = "".join(each if each.isprintable() else " " for each in said[:300])
        return " ".join([str(refused.code), *printable.split()])
