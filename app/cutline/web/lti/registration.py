"""What an LMS opens to register Cutline, and the keys that it checks Cutline's messages with."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from cutline.outbound.registration import ToolAddresses
from cutline.services.lti import registering, signing
from cutline.services.lti.registering import Offer
from cutline.services.values import checked
from cutline.web.context import Context, site_url
from cutline.web.lti.framing import ANY_SITE, FramedRoute, framed_page, referring_origin

router = APIRouter(route_class=FramedRoute)


@router.get("/jwks")
async def key_set(context: Context) -> Response:
    keys = await signing.key_set(context.db, context.now())
    return JSONResponse(keys, headers={"Cache-Control": "public, max-age=600"})


@router.get("/register/{token}")
async def register(request: Request, context: Context, token: str) -> Response:
    now = context.now()
    if "openid_configuration" not in request.query_params:  # a person, or a mail scanner
        name = await context.db.read(registering.invited_name, token, now)
        return framed_page("invitation.html", (), name=name)
    offer, tool = checked(Offer, dict(request.query_params)), ToolAddresses.at(site_url(request))
    platform = await registering.register(
        context.db, context.outbound, token, offer, tool, referring_origin(request), now
    )
    return framed_page("registered.html", ANY_SITE, platform=platform)
