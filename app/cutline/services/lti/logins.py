"""The first half of a launch: an LMS says that someone is coming, and is asked who it is.

The browser keeps a secret, and the `state` that travels through the LMS is that secret's hash.
So a launch counts only in the browser that began it.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

import httpx
from pydantic import AliasChoices, BaseModel, Field, StringConstraints
from sqlalchemy import Connection, select

from cutline.db.tables.lti import lti_logins, lti_sessions
from cutline.errors import Forbidden
from cutline.services.access.tokens import new_token, token_hash
from cutline.services.lti import platforms
from cutline.services.lti.platforms import Platform

LIFETIME = timedelta(minutes=10)
KEPT = timedelta(hours=1)  # so that a late or repeated launch can be told which it is
AGAIN = "Open the activity from the course again."

Hint = Annotated[str, StringConstraints(max_length=8000)]
Short = Annotated[str, StringConstraints(max_length=255)]


class LoginRequest(BaseModel):
    iss: Short
    login_hint: Hint
    lti_message_hint: Hint | None = None
    client_id: Short | None = None
    lti_deployment_id: Short | None = Field(
        None, validation_alias=AliasChoices("lti_deployment_id", "deployment_id")
    )
    lti_storage_target: Short | None = None


@dataclass(frozen=True)
class Login:
    state: str
    nonce: str
    platform: Platform
    request: LoginRequest

    def authorization_url(self, launch_url: str) -> str:
        hints = self.request.model_dump(
            include={"login_hint", "lti_message_hint"}, exclude_none=True
        )
        parameters = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": self.platform.client_id,
            "redirect_uri": launch_url,
            "state": self.state,
            "nonce": self.nonce,
        }
        return str(httpx.URL(self.platform.authorization_url).copy_merge_params(parameters | hints))


def begin(conn: Connection, request: LoginRequest, now: datetime) -> tuple[Login, str]:
    """Return the login, and the secret for the browser to keep."""
    platform = platforms.identify(conn, request.iss, request.client_id, request.lti_deployment_id)
    platform.check_enabled()
    secret = new_token()
    login = Login(token_hash(secret), new_token(), platform, request)
    conn.execute(
        lti_logins.insert(),
        {
            "state": login.state,
            "platform_id": platform.id,
            "nonce": login.nonce,
            "request": request.model_dump_json(),
            "created_at": now,
        },
    )
    return login, secret


def find(conn: Connection, state: str, now: datetime) -> Login:
    row = conn.execute(select(lti_logins).filter_by(state=state)).first()
    if row is None:
        raise Forbidden(
            f"This launch is old, or did not begin at Cutline's login URL. {AGAIN} If that does "
            "not help, check that the tool's login URL in the LMS ends in /lti/login.",
            code="unknown_state",
        )
    if row.used:
        raise _replayed()
    if now > row.created_at + LIFETIME:
        minutes = LIFETIME.seconds // 60
        raise Forbidden(
            f"This launch expired after {minutes} minutes. {AGAIN}", code="login_expired"
        )
    platform = platforms.get(conn, row.platform_id)
    platform.check_enabled()
    return Login(state, row.nonce, platform, LoginRequest.model_validate_json(row.request))


def use(conn: Connection, state: str) -> None:
    unused = lti_logins.update().filter_by(state=state, used=False)
    if not conn.execute(unused.values(used=True, request="")).rowcount:
        raise _replayed()


def tidy(conn: Connection, now: datetime) -> None:
    conn.execute(lti_logins.delete().where(lti_logins.c.created_at < now - KEPT))
    conn.execute(lti_sessions.delete().where(lti_sessions.c.expires_at < now))


def _replayed() -> Forbidden:
    return Forbidden(
        f"This launch has been used already, as happens after Back or Reload. {AGAIN}",
        code="launch_replayed",
    )
