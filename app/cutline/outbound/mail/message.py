"""One message as bytes.

Headers are written here, since `EmailMessage` decodes any "=?...?=" that a name or a title holds.
"""

import re
from dataclasses import dataclass
from datetime import datetime
from email.header import Header
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime

_PLAIN_NAME = re.compile(r"[A-Za-z0-9 .,'()-]*")
_LINE_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_BOUNDARY = "=_cutline"  # which the parts' base64 cannot hold


@dataclass(frozen=True)
class Mailbox:
    name: str
    address: str  # from `on_the_wire`


@dataclass(frozen=True)
class Wording:
    subject: str
    text: str
    html: str
    language: str


def as_bytes(key: str, at: datetime, sender: Mailbox, to: Mailbox, wording: Wording) -> bytes:
    """`key` makes the Message-ID, by which a mail program knows a repeat."""
    headers = {
        "From": _mailbox(sender),
        "To": _mailbox(to),
        "Subject": _subject(_one_line(wording.subject)),
        "Date": format_datetime(at),
        "Message-ID": f"<{key}@{sender.address.rpartition('@')[2]}>",
        "Content-Language": wording.language,
        "Auto-Submitted": "auto-generated",  # so that out-of-office replies stay away
    }
    parts = MIMEText(wording.text, "plain", "utf-8"), MIMEText(wording.html, "html", "utf-8")
    head = "".join(f"{name}: {value}\n" for name, value in headers.items())
    body = MIMEMultipart("alternative", _BOUNDARY, parts).as_bytes()
    return (head.encode() + body).replace(b"\n", b"\r\n")


def _one_line(text: str) -> str:
    return _LINE_BREAKS.sub(" ", text).strip()


def _subject(text: str) -> str:
    charset = "ascii" if text.isascii() and "=?" not in text else "utf-8"
    return Header(text, charset, header_name="Subject").encode()


def _mailbox(mailbox: Mailbox) -> str:
    name = _one_line(mailbox.name)
    if not name:
        return mailbox.address
    if _PLAIN_NAME.fullmatch(name):
        return f'"{name}" <{mailbox.address}>'
    return f"{Header(name, 'utf-8', header_name='From').encode()}\n <{mailbox.address}>"
