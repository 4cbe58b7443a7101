"""A signed-in member of staff asking for a page. Every console route takes one."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from cutline.db.database import Database
from cutline.errors import Forbidden
from cutline.services.access import logins
from cutline.services.access.audit import Stamp
from cutline.services.access.logins import Login
from cutline.services.access.users import Role
from cutline.web.context import Runtime, runtime_of, site_url
from cutline.web.pages import page

LOGIN_COOKIE = "cutline_login"
NOTICE_COOKIE = "cutline_notice"


@dataclass(frozen=True)
class Visit:
    request: Request
    context: Runtime
    login: Login
    stamp: Stamp

    @property
    def db(self) -> Database:
        return self.context.db

    def page(self, template: str, /, *, status: int = 200, **values: object) -> Response:
        """Render `templates/console/<template>`, whose folder names the section that it is in."""
        notice = self.request.cookies.get(NOTICE_COOKIE)
        shared = {
            "staff": self.login.user,
            "csrf_token": self.login.csrf_token,
            "section": template.partition("/")[0],
            "notice": notice and unquote(notice),
            "request": self.request,
        }
        response = page(f"console/{template}", status=status, headers=None, **shared | values)
        if notice:
            response.delete_cookie(NOTICE_COOKIE, path="/console")
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        response = RedirectResponse(path, 303)
        if notice:
            set_notice(self.request, response, notice)
        return response


def set_notice(request: Request, response: Response, notice: str) -> None:
    """Show `notice` once, on the next page."""
    set_cookie(request, response, NOTICE_COOKIE, quote(notice[:300]))


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    secure = site_url(request).startswith("https:")
    response.set_cookie(name, value, path="/console", secure=secure, httponly=True, samesite="lax")


def _as(*roles: Role) -> Callable[[Request], Awaitable[Visit]]:
    async def visit(request: Request) -> Visit:
        context = runtime_of(request)
        now = context.now()
        login = await context.db.read(logins.find, request.cookies.get(LOGIN_COOKIE, ""), now)
        if login is None:
            back = f"?next={quote(request.url.path)}" if request.method == "GET" else ""
            raise HTTPException(303, "Sign in first.", {"Location": f"/console/login{back}"})
        if login.user.role not in roles:
            raise Forbidden(f"This page is not open to the role {login.user.role}.")
        if request.method not in ("GET", "HEAD"):
            sent = str((await request.form()).get("csrf_token", "")).encode(errors="replace")
            if not secrets.compare_digest(sent, login.csrf_token.encode()):
                raise Forbidden("This form is out of date. Go back, reload it and send it again.")
        return Visit(request, context, login, Stamp(login.user.email, now))

    return visit


Viewer = Annotated[Visit, Depends(_as("viewer", "author", "administrator"))]
Author = Annotated[Visit, Depends(_as("author", "administrator"))]
Administrator = Annotated[Visit, Depends(_as("administrator"))]
