"""The organisation's logo, for anyone: mail clients ask for it too."""

from fastapi import APIRouter, Request, Response

from cutline.errors import NotFound
from cutline.web.context import runtime_of
from cutline.web.rendering.pages import templates

router = APIRouter(prefix="/organisation")


@router.get("/logo.png")
async def read_logo(request: Request, v: str = "") -> Response:
    return await _picture(request, v, as_icon=False)


@router.get("/icon.png")
async def read_icon(request: Request, v: str = "") -> Response:
    return await _picture(request, v, as_icon=True)


@router.get("/initial.svg")
async def read_initial(request: Request) -> Response:
    """The icon of an organisation that has a name and no logo."""
    drawing = templates.get_template("components/initial.svg").render()
    return Response(drawing, headers={"Cache-Control": "max-age=300"}, media_type="image/svg+xml")


async def _picture(request: Request, digest: str, *, as_icon: bool) -> Response:
    context = runtime_of(request)
    kept = context.kept_look
    if not (kept.look.logo and kept.look.logo.digest == digest):
        await kept.refresh(context.db)  # another worker may have drawn the page
    if not (kept.look.logo and kept.files):
        raise NotFound("There is no logo.")
    # An old mail's address gets today's logo, which must not be kept under that address.
    lasting = kept.look.logo.digest == digest
    headers = {"Cache-Control": "public, max-age=31536000, immutable"} if lasting else None
    picture = kept.files.icon if as_icon else kept.files.png
    return Response(picture, headers=headers, media_type="image/png")
