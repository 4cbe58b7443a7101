"""Every console route about mail."""

from fastapi import APIRouter

from cutline.web.console.mail import mailings, server

router = APIRouter()
router.include_router(mailings.router)
router.include_router(server.router)
