"""Every route under /console."""

from fastapi import APIRouter

from cutline.web.console.access import account, keys, signing_in, staff

router = APIRouter(prefix="/console", include_in_schema=False)
router.include_router(signing_in.router)
router.include_router(account.router)
router.include_router(staff.router)
router.include_router(keys.router)
