"""Every route under /console, and the way there from the server's bare address."""

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from cutline.web.console import home, results, standards
from cutline.web.console.access import account, keys, organisation, signing_in, staff
from cutline.web.console.banks.router import router as banks_router
from cutline.web.console.classes.router import router as class_pages
from cutline.web.console.exams.router import router as exam_pages
from cutline.web.console.integrations import outbox, platforms, webhooks
from cutline.web.console.mail.router import router as mail_pages

router = APIRouter(prefix="/console", include_in_schema=False)
router.include_router(signing_in.router)
router.include_router(account.router)
router.include_router(staff.router)
router.include_router(keys.router)
router.include_router(organisation.router)
router.include_router(results.router)
router.include_router(webhooks.router)
router.include_router(outbox.router)
router.include_router(platforms.router)
router.add_api_route("", home.home)
router.include_router(exam_pages)
router.include_router(class_pages)
router.include_router(mail_pages)
router.include_router(standards.router)
router.include_router(banks_router)

front_door = APIRouter(include_in_schema=False)


@front_door.get("/")
async def to_console() -> Response:
    return RedirectResponse(router.prefix)
