"""What an operator can set, each from an environment variable `CUTLINE_<NAME>`."""

import re
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cutline.errors import InvalidInput
from cutline.wording import sentence_about

VERSION_CACHE_MB = 320


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _bare_address(value: str) -> str:
    if not re.fullmatch(r"https?://[^/\s]+/?", value):
        raise ValueError("Write it like https://exams.example.org, with no path")
    return value


Security = Literal["none", "starttls", "tls"]
_SMTP_SCHEMES: dict[str, tuple[Security, int]] = {
    "smtp": ("none", 25),
    "smtp+starttls": ("starttls", 587),
    "smtps": ("tls", 465),
}


@dataclass(frozen=True)
class SmtpServer:
    host: str
    port: int
    security: Security
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def at(cls, url: str) -> "SmtpServer":
        try:
            parts = urlsplit(url.strip())
            security, usual_port = _SMTP_SCHEMES[parts.scheme]
            host, port = parts.hostname, parts.port or usual_port
            if not host or parts.path.strip("/") or parts.query or parts.fragment:
                raise ValueError
        except (KeyError, ValueError):  # whose own words could quote the password
            raise ValueError(
                "Write it like smtp+starttls://USER:PASSWORD@HOST:587, or with smtps:// or "
                "smtp://. In the user and password, write / as %2F, ? as %3F, # as %23, "
                "[ as %5B, ] as %5D and % as %25"
            ) from None
        user, password = (unquote(each or "") or None for each in (parts.username, parts.password))
        on_this_machine = re.fullmatch(r"localhost|::1|127(\.[0-9]{1,3}){3}", host)
        if user and security == "none" and not on_this_machine:
            security = "starttls"  # a password never crosses a network in the clear
        return cls(host, port, security, user, password)


def _smtp_url(value: str) -> str:
    SmtpServer.at(value)
    return value


def _sender(value: str) -> str:
    if not (value.isprintable() and re.fullmatch(r"[^@\s]+@[^@\s]+", parseaddr(value)[1])):
        raise ValueError('Write it like exams@example.org, or "Our School" <exams@example.org>')
    return value


Networks = Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_listed)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CUTLINE_", env_ignore_empty=True, frozen=True)

    database_url: str = Field("sqlite:///cutline.db", repr=False)
    database_connections: int = Field(10, ge=1)
    public_url: Annotated[str, AfterValidator(_bare_address)] | None = None
    trusted_proxies: str = "127.0.0.1,::1"
    trusted_networks: Networks = ()  # private ones that webhooks and LMSs may be on
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    job_processes: int = Field(2, ge=1)
    version_cache_mb: int = Field(VERSION_CACHE_MB, ge=1)
    backup_warning_days: int = Field(8, ge=0, le=3650)  # so that one a week is enough
    smtp_url: Annotated[str, AfterValidator(_smtp_url)] | None = Field(None, repr=False)
    mail_from: Annotated[str, AfterValidator(_sender)] | None = None

    @property
    def missing_for_mail(self) -> list[str]:
        """The variables that must still be set before any mail is sent."""
        needed = ("smtp_url", "mail_from", "public_url")
        return [f"CUTLINE_{name.upper()}" for name in needed if not getattr(self, name)]

    def address(self, host: str = "127.0.0.1", port: int = 8000) -> str:
        """Where links lead when there is no request to take the address from."""
        reachable = "127.0.0.1" if host in ("0.0.0.0", "::") else host
        bracketed = f"[{reachable}]" if ":" in reachable else reachable
        return (self.public_url or f"http://{bracketed}:{port}").rstrip("/")


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"CUTLINE_{str(fault['loc'][0]).upper()}: {sentence_about('This', fault)}"
            for fault in error.errors()
        )
        raise InvalidInput(" ".join(faults)) from None  # the cause quotes the values
