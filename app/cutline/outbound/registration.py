"""LTI Dynamic Registration: read an LMS's configuration, and tell it about Cutline."""

from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import BaseModel, ConfigDict, Field

from cutline.outbound import gradebook
from cutline.outbound.client import Client, WebAddress
from cutline.outbound.lms import read_reply

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


@dataclass(frozen=True)
class ToolAddresses:
    """What an LMS needs to know about Cutline."""

    login_url: str
    launch_url: str
    jwks_url: str

    @classmethod
    def at(cls, site: str) -> "ToolAddresses":
        return cls(f"{site}/lti/login", f"{site}/lti/launch", f"{site}/lti/jwks")


class _Product(BaseModel):
    product_family_code: str = ""


class Configuration(BaseModel):
    issuer: str
    authorization_endpoint: WebAddress
    token_endpoint: WebAddress
    jwks_uri: WebAddress
    registration_endpoint: WebAddress
    authorization_server: str | None = None
    scopes_supported: tuple[str, ...] = gradebook.SCOPES
    product: _Product = Field(
        _Product(), alias="https://purl.imsglobal.org/spec/lti-platform-configuration"
    )

    @property
    def token_audience(self) -> str | None:
        """Canvas gives a bare host name here, and takes its token URL as the audience."""
        server = self.authorization_server
        return server if server and "://" in server else None


class _Deployment(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    deployment_id: str | None = None


class Registered(_Deployment):
    client_id: str
    tool: _Deployment = Field(_Deployment(), alias=_TOOL)

    @property
    def deployment_ids(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.tool.deployment_id or self.deployment_id]))


async def configuration(client: Client, url: str, token: str | None) -> Configuration:
    reply = await client.send(httpx.Request("GET", url, headers=_headers(token)))
    return read_reply(reply, Configuration, "its configuration")


async def register(
    client: Client, lms: Configuration, token: str | None, tool: ToolAddresses
) -> Registered:
    body = _description(lms, tool)
    request = httpx.Request("POST", lms.registration_endpoint, headers=_headers(token), json=body)
    return read_reply(await client.send(request), Registered, "a registration")


def _headers(token: str | None) -> dict[str, str]:
    return {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})


def _description(lms: Configuration, tool: ToolAddresses) -> dict[str, Any]:
    picking: dict[str, Any] = {
        "type": "LtiDeepLinkingRequest",
        "target_link_uri": tool.launch_url,
        "label": "Cutline exam",
    }
    settings: dict[str, Any] = {
        "domain": httpx.URL(tool.launch_url).netloc.decode(),
        "target_link_uri": tool.launch_url,
        "description": "Exams that stop as soon as the level is clear.",
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [picking],
    }
    if lms.product.product_family_code == "canvas":
        picking["placements"] = ["assignment_selection", "link_selection"]
        # Canvas sends no names unless asked.
        settings["https://canvas.instructure.com/lti/privacy_level"] = "public"
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "initiate_login_uri": tool.login_url,
        "redirect_uris": [tool.launch_url],
        "client_name": "Cutline",
        "jwks_uri": tool.jwks_url,
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(scope for scope in gradebook.SCOPES if scope in lms.scopes_supported),
        _TOOL: settings,
    }
