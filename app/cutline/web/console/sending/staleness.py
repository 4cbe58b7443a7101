"""A form is refused if what its page showed has changed since.

The version is read before the page is drawn, travels in the form's token, and is compared under
lock in the transaction that makes the change.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from cutline.db.database import Database
from cutline.errors import Conflict, CutlineError, Unavailable
from cutline.services.access import states
from cutline.web.console.sending.once import Sending

P = ParamSpec("P")
T = TypeVar("T")

# What is shown and changed under /console: its reader, the pages that show it, and the addresses
# of the forms that depend on it. `*` is its id.
_SUBJECTS: tuple[tuple[states.Reader, str, str], ...] = (
    (states.exam_settings, "exams/*/settings", "exams/*/settings"),
    (states.open_link, "exams/*/(people|open-link)", "exams/*/open-link(/settings)?"),
    (states.automatic_mail, "exams/*/mail", "exams/*/mail"),
    (states.accommodations, "exams/[^/]+/people/*", "exams/[^/]+/people/*"),
    (states.attempt, "attempts/*/actions/.+", "attempts/*/actions/.+"),
    (states.bank_name, "banks/*/settings", "banks/*/settings"),
    (states.class_name, "classes/*/settings", "classes/*/settings"),
    (states.study, "standards/*", "standards/*/edit"),
    (states.pupil_time, "classes/[^/]+/people/*", "classes/[^/]+/people/*"),
    (states.member, "settings/staff/*", "settings/staff/*"),
    (states.webhook, "settings/webhooks/*", "settings/webhooks/*(/secret|/delete)?"),
    (states.platform, "settings/lms/*", "settings/lms/*(/delete)?"),
)


class StalePage(Conflict):
    code = "stale_page"


@dataclass(frozen=True)
class Subject:
    reader: states.Reader
    id: str

    @classmethod
    def at(cls, method: str, path: str) -> "Subject | None":
        for reader, pages, forms in _SUBJECTS:
            pattern = (forms if method == "POST" else pages).replace("*", r"(?P<id>\w+)")
            if found := re.fullmatch(f"/console/{pattern}", path, re.ASCII):
                return cls(reader, found["id"])
        return None

    def parts(self, conn: Connection, *, hold: bool = False) -> dict[str, str]:
        """A digest of each part, after one that names the subject itself."""
        state = {"": (self.reader.__name__, self.id), **self.reader(conn, self.id, hold)}
        return {
            label: hashlib.sha256(repr(value).encode()).hexdigest()[:8]
            for label, value in state.items()
        }

    def version(self, conn: Connection) -> str:
        return "-".join(self.parts(conn).values())


class FormDatabase(Database):
    """The database as a console route has it. A form's first write checks its page's version."""

    def __init__(
        self, shared: Database, subject: Subject | None, version: str, sending: Sending | None
    ) -> None:
        vars(self).update(vars(shared))
        self._subject, self._sending = subject, sending
        # For the next page. A form that comes back for a typing error is as old as it was.
        self.version = version

    async def watch(self, reader: states.Reader, subject_id: str) -> None:
        """For a subject that the address does not name: on its page, in its form, or once made."""
        self._subject = Subject(reader, subject_id)
        if self._sending is None or self._sending.may_have_changed:
            self.version = await self.read(self._subject.version)

    async def write(
        self, service: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        if self._sending is None:
            return await super().write(service, *args, **kwargs)
        first = not self._sending.may_have_changed

        def checked(conn: Connection) -> tuple[T, str]:
            if first:
                self._check(conn)
            result = service(conn, *args, **kwargs)
            return result, self._subject.version(conn) if self._subject else self.version

        self._sending.may_have_changed = True
        try:
            result, self.version = await super().write(checked)
        except CutlineError as error:
            if first and not isinstance(error, Unavailable):
                self._sending.may_have_changed = False
            raise
        return result

    def _check(self, conn: Connection) -> None:
        if self._subject is None:
            return
        parts, seen = self._subject.parts(conn, hold=True), self.version.split("-")
        changed = [
            label for (label, now), then in zip(parts.items(), seen, strict=False) if now != then
        ]
        if changed and "" not in changed:
            self.version = "-".join(parts.values())
            raise StalePage(
                f"Nothing was done, because this changed after you opened the page: "
                f"{', '.join(changed)}. Check that your change is still right before you send it "
                "again."
            )
