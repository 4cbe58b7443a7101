"""A signed-in member of staff asking for a page. Every console route takes one."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from cutline.errors import Forbidden
from cutline.services.access import logins
from cutline.services.access.audit import Stamp
from cutline.services.access.logins import Login
from cutline.services.access.users import Role
from cutline.services.exams.time_zones import usual_zone
from cutline.web.console.cookies import LOGIN_COOKIE, NOTICE_COOKIE, REMARK_COOKIE, set_notice
from cutline.web.console.sending import once
from cutline.web.console.sending.staleness import FormDatabase, Subject
from cutline.web.console.sending.tokens import FIELD, FormToken
from cutline.web.context import Runtime, runtime_of
from cutline.web.rendering.pages import page, page_zone


@dataclass(frozen=True)
class Visit:
    request: Request
    context: Runtime
    login: Login
    stamp: Stamp
    db: FormDatabase
    time_zone: str

    def page(self, template: str, /, *, status: int = 200, **values: object) -> Response:
        """Render `templates/console/<template>`, whose folder names the section that it is in."""
        cookies = self.request.cookies
        shared = {
            "staff": self.login.user,
            "csrf_token": str(FormToken(self.login.csrf_token, version=self.db.version)),
            "section": template.partition("/")[0],
            "notice": unquote(cookies.get(NOTICE_COOKIE, "")),
            "remark": unquote(cookies.get(REMARK_COOKIE, "")),
            "request": self.request,
            "can_mail": self.context.post.ready,
        }
        zone = page_zone.set(self.time_zone)
        try:
            response = page(f"console/{template}", status=status, headers=None, **shared | values)
        finally:
            page_zone.reset(zone)
        for name in cookies.keys() & {NOTICE_COOKIE, REMARK_COOKIE}:
            response.delete_cookie(name, path="/console")
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        response = RedirectResponse(path, 303)
        if notice:
            set_notice(self.request, response, notice)
        return response

    async def confirm(self, question: str, consequence: str, button: str, *, back: str) -> None:
        """Return if the form has been confirmed. If not, end the request with a page that asks."""
        sent = await self.request.form()
        if sent.get("confirmed"):
            return
        fields = [(name, value) for name, value in sent.multi_items() if name != FIELD]
        asking = self.page(
            "confirm.html",
            section=back.partition("?")[0].removeprefix("/console/").partition("/")[0],
            question=question,
            consequence=consequence,
            button=button,
            back=back,
            action=once.own_address(self.request),
            fields=fields,
        )
        raise once.Answered(asking)


def _as(*roles: Role) -> Callable[[Request], Awaitable[Visit]]:
    async def visit(request: Request) -> Visit:
        context = runtime_of(request)
        now = context.now()
        login = await context.db.read(logins.find, request.cookies.get(LOGIN_COOKIE, ""), now)
        if request.method == "POST" and not (login and login.user.role in roles):
            await once.follow_if_copy(request)
        if login is None:
            back = f"?next={quote(request.url.path)}" if request.method == "GET" else ""
            raise HTTPException(303, "Sign in first.", {"Location": f"/console/login{back}"})
        if login.user.role not in roles:
            allowed = " and ".join(f"{role}s" for role in roles)
            raise Forbidden(f"This is only for {allowed}, and your role is {login.user.role}.")
        zone = await context.db.read_autocommit(usual_zone)
        db = await (_for_form if request.method == "POST" else _for_page)(request, login)
        return Visit(request, context, login, Stamp(login.user.email, now), db, zone)

    return visit


async def _for_page(request: Request, login: Login) -> FormDatabase:
    db, subject = runtime_of(request).db, Subject.at("GET", request.url.path)
    # A viewer changes nothing, and a version would let them test guesses at an access code.
    version = await db.read(subject.version) if subject and login.user.role != "viewer" else ""
    return FormDatabase(db, subject, version, None)


async def _for_form(request: Request, login: Login) -> FormDatabase:
    token = await FormToken.sent(request)
    if not (token.page and secrets.compare_digest(token.csrf.encode(), login.csrf_token.encode())):
        await once.follow_if_copy(request)
        raise Forbidden("This form is out of date. Go back, reload it and send it again.")
    subject, sending = Subject.at("POST", request.url.path), await once.claim(request, token)
    return FormDatabase(runtime_of(request).db, subject, token.version, sending)


Viewer = Annotated[Visit, Depends(_as("viewer", "author", "administrator"))]
Author = Annotated[Visit, Depends(_as("author", "administrator"))]
Administrator = Annotated[Visit, Depends(_as("administrator"))]
