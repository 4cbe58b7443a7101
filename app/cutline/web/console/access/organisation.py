"""The organisation's name, logo and colour."""

import asyncio

from fastapi import APIRouter, Response

from cutline.formats.io.logos import LARGEST_LOGO, read_logo
from cutline.services.organisation import looks
from cutline.services.organisation.colours import CUTLINE
from cutline.services.organisation.looks import OrganisationChanges
from cutline.web.console.forms import Form
from cutline.web.console.visit import Administrator, Visit
from cutline.web.runtime.look import page_look

router = APIRouter(prefix="/settings/organisation")


@router.get("")
async def organisation_page(visit: Administrator) -> Response:
    await visit.db.watch(looks.state, "")
    return await _page(visit)


@router.post("", max_body_size=LARGEST_LOGO + 2**19)
async def change_organisation(visit: Administrator) -> Response:
    await visit.db.watch(looks.state, "")
    form, logo = await Form.posted(visit.request), None
    if upload := form.file("logo"):
        with form.collecting_errors("logo"):
            logo = await asyncio.to_thread(read_logo, await upload.read(), upload.filename or "")
    with form.collecting_errors("name"):
        # A colour picker cannot be left empty.
        colour = form["colour"] if form["colour"] not in ("", CUTLINE.given) else None
        changes = OrganisationChanges(name=form["name"].strip() or None, colour=colour)
        if not form.errors:
            await visit.db.write(looks.save, changes, logo, bool(form["remove_logo"]), visit.stamp)
            await visit.context.kept_look.refresh(visit.context.db)
            return visit.redirect("/console/settings/organisation", "Your changes are saved.")
    return await _page(visit, form)


async def _page(visit: Visit, form: Form | None = None) -> Response:
    look = await visit.db.read(looks.get)
    page_look.set(look)  # this worker's copy may be a second old
    form = form or Form.showing({"name": look.own_name, "colour": look.shades.given})
    return visit.page("settings/organisation.html", status=form.status, form=form)
