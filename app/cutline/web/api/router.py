"""Every route under /api/v1."""

from fastapi import APIRouter

from cutline.web.api import access, attempts, banks, calibrations, exams

router = APIRouter(prefix="/api/v1")
# Routes are tried in order, and answers are by far the commonest request.
router.include_router(attempts.router)
router.include_router(banks.router)
router.include_router(calibrations.router)
router.include_router(exams.router)
router.include_router(access.router)
