"""Check that a launch is the registered LMS's own, fresh, and meant for this Cutline."""

from datetime import UTC, datetime
from typing import Any

from joserfc import jws, jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from pydantic import ValidationError

from cutline.errors import Forbidden, InvalidInput
from cutline.outbound.client import origin_of
from cutline.outbound.lms import Lms
from cutline.services.lti.claims import Claims
from cutline.services.lti.logins import AGAIN, Login
from cutline.services.lti.platforms import SETTINGS, Platform
from cutline.services.values import describe_faults

LEEWAY_SECONDS = 60
_RS256 = jws.JWSRegistry(algorithms=["RS256"], strict_check_header=False)


async def verify(lms: Lms, login: Login, id_token: str, site: str, now: datetime) -> Claims:
    try:
        claims = Claims.model_validate(await _signed_claims(lms, login.platform.jwks_url, id_token))
    except ValidationError as error:
        faults = describe_faults(error.errors())
        raise InvalidInput(
            f"The LMS sent no valid LTI 1.3 launch. {faults}", code="bad_claims"
        ) from error
    _check_address(claims, login.platform, site)
    _check_time(claims, now)
    if claims.nonce != login.nonce:
        raise Forbidden(
            f"This launch was signed for another login (its nonce differs). {AGAIN}",
            code="wrong_nonce",
        )
    return claims


async def _signed_claims(lms: Lms, jwks_url: str, id_token: str) -> dict[str, Any]:
    try:
        header = jws.extract_compact(id_token.encode(), registry=_RS256).headers()
        algorithm, kid = header["alg"], header.get("kid")
    except (JoseError, ValueError, TypeError, KeyError) as error:
        raise InvalidInput(
            "The launch's id_token is not a signed JWT.", code="bad_token"
        ) from error
    if algorithm != "RS256":
        raise Forbidden(
            f"The launch is signed with {algorithm}, and LTI 1.3 requires RS256.",
            code="bad_signature",
        )
    keys = await lms.keys(jwks_url)
    claims = _opened(id_token, kid, keys)
    if claims is None:  # the LMS may have changed its key
        claims = _opened(id_token, kid, await lms.keys(jwks_url, stale=keys))
    if claims is None:
        raise Forbidden(
            f"The launch's signature (key ID {kid}) matches no key at {jwks_url}. Check that this "
            f"is the LMS's key set URL, {SETTINGS}.",
            code="bad_signature",
        )
    return claims


def _opened(id_token: str, kid: object, keys: list[RSAKey]) -> dict[str, Any] | None:
    for key in keys:
        if kid in (None, key.kid):
            try:
                return jwt.decode(id_token, key, registry=_RS256).claims
            except (JoseError, ValueError):
                continue
    return None


def _check_address(claims: Claims, platform: Platform, site: str) -> None:
    if claims.iss != platform.issuer:
        raise Forbidden(
            f"The launch comes from the issuer {claims.iss}, but its login came from "
            f"{platform.issuer}. Check the issuer and the authorization URL {SETTINGS}.",
            code="wrong_issuer",
        )
    audience = [claims.aud] if isinstance(claims.aud, str) else claims.aud
    party = claims.azp or ", ".join(audience)
    if platform.client_id not in audience or party != platform.client_id:
        named = ", ".join(dict.fromkeys([*audience, *filter(None, [claims.azp])]))
        raise Forbidden(
            f"The launch is addressed to the client ID {named}, and Cutline is registered as "
            f"{platform.client_id}. Check the client ID {SETTINGS}.",
            code="wrong_audience",
        )
    if not platform.any_deployment and claims.deployment_id not in platform.deployment_ids:
        raise Forbidden(
            f"The deployment ID {claims.deployment_id} is not registered for {platform.name}. An "
            f"administrator can add it {SETTINGS}.",
            code="unknown_deployment",
        )
    if claims.target_link_uri and origin_of(claims.target_link_uri) != origin_of(site):
        raise Forbidden(
            f"The link in the LMS points to {claims.target_link_uri}, but this Cutline is at "
            f"{site}. Correct the tool's URL in the LMS, or set CUTLINE_PUBLIC_URL.",
            code="wrong_target",
        )


def _check_time(claims: Claims, now: datetime) -> None:
    clocks = (
        f"If it happens again, compare the LMS's clock with Cutline's, which says "
        f"{now.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC."
    )
    if (late := now.timestamp() - claims.exp) > LEEWAY_SECONDS:
        raise Forbidden(
            f"The launch expired {late:,.0f} seconds ago. {AGAIN} {clocks}", code="launch_expired"
        )
    if (early := claims.iat - now.timestamp()) > LEEWAY_SECONDS:
        raise Forbidden(
            f"The launch is dated {early:,.0f} seconds in the future. {clocks}", code="launch_early"
        )
