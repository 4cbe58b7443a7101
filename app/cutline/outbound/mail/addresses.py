"""Addresses as SMTP wants them. Rosters and visitors supply any text at all."""

import re

import idna

from cutline.outbound.guard import CallFailed

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~\u00a1-\U0010ffff-]+"
_LOCAL_PART = re.compile(rf"{_ATOM}(\.{_ATOM})*")
LONGEST_ADDRESS = 254


class Undeliverable(CallFailed):
    """Trying this message again would not help."""


def on_the_wire(address: str) -> str:
    """One plain address, with its domain in ASCII so that only a local part can need SMTPUTF8."""
    local, _, domain = address.strip().rpartition("@")
    # A mail program would decode "=?...?=" into some other address.
    if _LOCAL_PART.fullmatch(local) and local.isprintable() and "=?" not in local:
        try:
            plain = f"{local}@{idna.encode(domain, uts46=True).decode().rstrip('.')}"
        except UnicodeError:
            plain = ""
        if 0 < len(plain.encode()) <= LONGEST_ADDRESS:
            return plain
    raise Undeliverable("This is not one email address that mail can be sent to. Correct it.")


def mailbox_of(address: str) -> str:
    """The same for the spellings that large providers deliver to one inbox."""
    local, _, domain = on_the_wire(address).casefold().rpartition("@")
    return f"{local.partition('+')[0].replace('.', '')}@{domain.replace('googlemail', 'gmail')}"
