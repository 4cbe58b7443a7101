"""The name, logo and colour that examinees see. Until staff choose them, they are Cutline's."""

from dataclasses import dataclass
from hashlib import sha256

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import insert_new, locked
from cutline.db.tables.organisation import organisation
from cutline.errors import InvalidInput
from cutline.formats.io.logos import LogoFiles
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.organisation.colours import CUTLINE, Colour, Shades, shades_of
from cutline.services.values import Name, Value

_LOOK = select(*organisation.c["name", "colour", "logo_digest", "logo_width", "logo_height"])


class OrganisationChanges(Value):
    """What is left out stays, and null clears it."""

    name: Name | None = Field(None, examples=["Harbour Language School"])
    colour: Colour | None = Field(
        None,
        description="A hex code. Text and buttons use a darker shade where contrast needs it.",
        examples=["#7a1f3d"],
    )


@dataclass(frozen=True)
class Logo:
    """Always a PNG, which mail clients show too, and always legible on white."""

    digest: str
    width: int
    height: int

    @property
    def path(self) -> str:
        return f"/organisation/logo.png?v={self.digest}"

    @property
    def icon_path(self) -> str:
        return f"/organisation/icon.png?v={self.digest}"

    def within(self, width: int, height: int) -> tuple[int, int]:
        """The width and height at which it fills a box."""
        scale = min(width / self.width, height / self.height)
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))


@dataclass(frozen=True)
class Look:
    own_name: str | None = None
    colour: str | None = None
    logo: Logo | None = None

    @property
    def name(self) -> str:
        return self.own_name or "Cutline"

    @property
    def shades(self) -> Shades:
        return shades_of(self.colour) if self.colour else CUTLINE


def get(conn: Connection) -> Look:
    row = conn.execute(_LOOK).first()
    if row is None:
        return Look()
    logo = Logo(row.logo_digest, row.logo_width, row.logo_height) if row.logo_digest else None
    return Look(row.name, row.colour, logo)


def logo_files(conn: Connection) -> LogoFiles | None:
    query = select(*organisation.c["logo", "icon", "logo_width", "logo_height"])
    row = conn.execute(query).first()
    return LogoFiles(*row) if row and row.logo else None


def change(conn: Connection, changes: OrganisationChanges, stamp: Stamp) -> Look:
    return _store(conn, changes.model_dump(exclude_unset=True), stamp)


def set_logo(conn: Connection, files: LogoFiles | None, stamp: Stamp) -> Look:
    columns: dict[str, object] = {
        "logo": files and files.png,
        "icon": files and files.icon,
        "logo_width": files and files.width,
        "logo_height": files and files.height,
        "logo_digest": files and sha256(files.png).hexdigest()[:16],
    }
    return _store(conn, columns, stamp)


def save(
    conn: Connection,
    changes: OrganisationChanges,
    new_logo: LogoFiles | None,
    remove_logo: bool,
    stamp: Stamp,
) -> None:
    """All at once, in the order in which a logo is never without a name."""
    if remove_logo and not new_logo:
        set_logo(conn, None, stamp)
    change(conn, changes, stamp)
    if new_logo:
        set_logo(conn, new_logo, stamp)


def state(conn: Connection, _id: str, hold: bool) -> dict[str, object]:
    """What the form shows, to tell whether its page is out of date."""
    if hold:
        _lock(conn)
    look = get(conn)
    return {"the name": look.own_name, "the colour": look.colour, "the logo": look.logo}


def _lock(conn: Connection) -> dict[str, object]:
    conn.execute(insert_new(conn, organisation), {"id": 1})
    return conn.execute(locked(select(organisation))).one()._asdict()


def _store(conn: Connection, columns: dict[str, object], stamp: Stamp) -> Look:
    before = _lock(conn)
    after = before | columns
    if after["logo"] and not after["name"]:
        raise InvalidInput(
            "A logo needs the organisation's name, for those who cannot see it.", code="no_name"
        )
    if changed := [part for part in ("name", "colour", "logo") if after[part] != before[part]]:
        conn.execute(organisation.update().values(columns))
        audit.record(conn, stamp, "organisation.changed", "organisation", ", ".join(changed))
    return get(conn)
