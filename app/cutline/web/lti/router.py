"""Every route under /lti."""

from fastapi import APIRouter

from cutline.web.lti import instructors, launches, registration

router = APIRouter(prefix="/lti", include_in_schema=False)
router.include_router(launches.router)
router.include_router(instructors.router)
router.include_router(registration.router)
