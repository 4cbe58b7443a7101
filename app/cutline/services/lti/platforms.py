"""The LMSs that may launch exams."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, lock_name, one
from cutline.db.tables.lti import lti_placements, lti_platforms
from cutline.errors import Conflict, Forbidden, InvalidInput
from cutline.outbound.client import Client, WebAddress
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.outbox.leases import hasten
from cutline.services.values import Name, Origin, Value

SETTINGS = "in Cutline's console, under Settings, LMSs"

Identifier = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=255, pattern=r"^[^\x00-\x1f\x7f]*$"
    ),
]


class PlatformSettings(Value):
    name: Name = Field(examples=["College Moodle"])
    issuer: Identifier = Field(examples=["https://moodle.example.org"])
    client_id: Identifier = Field(description="What the LMS calls Cutline.", examples=["hT4xQ2"])
    deployment_ids: tuple[Identifier, ...] = Field((), max_length=1000, examples=[["3"]])
    any_deployment: bool = Field(
        False, description="Take every deployment. Not where others share the client ID."
    )
    authorization_url: WebAddress = Field(examples=["https://moodle.example.org/mod/lti/auth.php"])
    token_url: WebAddress = Field(examples=["https://moodle.example.org/mod/lti/token.php"])
    token_audience: Identifier | None = Field(None, description="Where it is not the token URL.")
    jwks_url: WebAddress = Field(examples=["https://moodle.example.org/mod/lti/certs.php"])
    frame_origins: tuple[Origin, ...] = Field(
        min_length=1,
        max_length=50,
        description="The sites that people open the LMS at. Only these may frame a launch.",
        examples=[["https://moodle.example.org"]],
    )
    exam_ids: tuple[Identifier, ...] | None = Field(
        None, max_length=1000, description="The exams that its courses may use; null for all."
    )
    enabled: bool = Field(
        True, description="While it is off, launches are refused and grades held."
    )

    @model_validator(mode="after")
    def _has_a_deployment(self) -> Self:
        if not (self.deployment_ids or self.any_deployment):
            raise ValueError("Give a deployment ID, or accept any deployment.")
        return self

    def check_addresses(self, client: Client) -> None:
        client.check(self.token_url)
        client.check(self.jwks_url)


class Platform(PlatformSettings):
    id: str
    created_at: datetime

    @property
    def realm(self) -> str:
        return f"lms:{self.id}"

    def check_enabled(self) -> None:
        if not self.enabled:
            raise Forbidden(
                f"{self.name} is turned off {SETTINGS}. An administrator can turn it on there.",
                code="platform_disabled",
            )


def create(conn: Connection, new: PlatformSettings, stamp: Stamp) -> Platform:
    platform = Platform(id=new_id(), created_at=stamp.now, **vars(new))
    _check_unique(conn, platform.id, new)
    conn.execute(lti_platforms.insert().values(vars(platform)))
    audit.record(conn, stamp, "lms.registered", platform.id, f"{new.name}, {new.issuer}")
    return platform


def change(
    conn: Connection, platform_id: str, settings: PlatformSettings, stamp: Stamp
) -> Platform:
    get(conn, platform_id)
    _check_unique(conn, platform_id, settings)
    conn.execute(lti_platforms.update().filter_by(id=platform_id).values(vars(settings)))
    audit.record(conn, stamp, "lms.changed", platform_id, settings.name)
    hasten(conn, platform_id, stamp.now)
    return get(conn, platform_id)


def delete(conn: Connection, platform_id: str, stamp: Stamp) -> None:
    platform = get(conn, platform_id)
    if conn.scalar(select(lti_placements.c.id).filter_by(platform_id=platform_id).limit(1)):
        raise Conflict(
            "Courses have used this LMS, and their results belong to it. Turn it off instead.",
            code="platform_in_use",
        )
    conn.execute(lti_platforms.delete().filter_by(id=platform_id))
    audit.record(conn, stamp, "lms.deleted", platform_id, platform.name)


def get(conn: Connection, platform_id: str) -> Platform:
    return _platform(one(conn, select(lti_platforms).filter_by(id=platform_id), "LMS"))


def all_platforms(conn: Connection) -> list[Platform]:
    rows = conn.execute(select(lti_platforms).order_by(lti_platforms.c.id.desc()))
    return [_platform(row) for row in rows]


def identify(
    conn: Connection, issuer: str, client_id: str | None, deployment_id: str | None
) -> Platform:
    """Every hosted Canvas has the same issuer, so that alone may not tell registrations apart."""
    found = [_platform(row) for row in conn.execute(select(lti_platforms).filter_by(issuer=issuer))]
    if client_id:
        found = [each for each in found if each.client_id == client_id]
    if len(found) > 1:
        found = [each for each in found if deployment_id in each.deployment_ids] or found
    if len(found) > 1:
        raise InvalidInput(
            f"Several registrations have the issuer {issuer}, and the LMS sent no client ID. Add "
            "?client_id=ITS_CLIENT_ID to the tool's login URL in the LMS.",
            code="ambiguous_platform",
        )
    if not found:
        client = f" and the client ID {client_id}" if client_id else ""
        raise Forbidden(
            f"No LMS is registered with the issuer {issuer}{client}. An administrator can add or "
            f"correct it {SETTINGS}.",
            code="unknown_platform",
        )
    return found[0]


def _check_unique(conn: Connection, platform_id: str, settings: PlatformSettings) -> None:
    lock_name(conn, "lti platforms")
    same = select(lti_platforms.c.name).filter_by(
        issuer=settings.issuer, client_id=settings.client_id
    )
    if name := conn.scalar(same.where(lti_platforms.c.id != platform_id)):
        raise Conflict(f"{name} has this issuer and client ID already.", code="platform_exists")


def _platform(row: Row) -> Platform:
    return Platform(**row._asdict())
