"""The organisation's name, logo and colour."""

import asyncio

from fastapi import APIRouter, Request, UploadFile
from pydantic import BaseModel, Field

from cutline.formats.io.logos import LARGEST_LOGO, read_logo
from cutline.services.organisation import looks
from cutline.services.organisation.looks import Look, OrganisationChanges
from cutline.web.api.conventions.auth import AnyCaller, Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.context import Context, runtime_of, site_url

router = APIRouter(prefix="/organisation", tags=["Organisation"])


class Organisation(BaseModel):
    name: str | None = Field(description="Null while examinees see Cutline's.")
    colour: str | None = Field(description="As it was chosen.")
    text_colour: str = Field(description="Its shade for links and buttons, which keeps contrast.")
    logo_url: str | None = Field(description="A PNG, which needs no key.")


@router.get("", responses=refusals())
async def get_organisation(request: Request, context: Context, _caller: AnyCaller) -> Organisation:
    """The name, logo and colour on examinees' pages, mail, slips and certificates."""
    return _reply(request, await context.db.read(looks.get))


@router.patch("", responses=refusals())
async def change_organisation(
    request: Request, context: Context, caller: Manager, changes: OrganisationChanges
) -> Organisation:
    """Change the name or colour."""
    return await _shown(request, await context.db.write(looks.change, changes, caller.stamp))


@router.put("/logo", responses=refusals(), max_body_size=LARGEST_LOGO + 2**19)
async def set_logo(
    request: Request, context: Context, caller: Manager, file: UploadFile
) -> Organisation:
    """A PNG, JPEG, WebP or SVG of up to 10 MB. Set the name first."""
    files = await asyncio.to_thread(read_logo, await file.read(), file.filename or "The file")
    return await _shown(request, await context.db.write(looks.set_logo, files, caller.stamp))


@router.delete("/logo", status_code=204, responses=refusals())
async def remove_logo(request: Request, context: Context, caller: Manager) -> None:
    """Pages then show the name alone."""
    await _shown(request, await context.db.write(looks.set_logo, None, caller.stamp))


async def _shown(request: Request, look: Look) -> Organisation:
    context = runtime_of(request)
    await context.kept_look.refresh(context.db)
    return _reply(request, look)


def _reply(request: Request, look: Look) -> Organisation:
    return Organisation(
        name=look.own_name,
        colour=look.colour,
        text_colour=look.shades.brand,
        logo_url=site_url(request) + look.logo.path if look.logo else None,
    )
