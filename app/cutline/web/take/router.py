from fastapi import APIRouter

from cutline.web.take import attempts, certificates, listening, logos, numbers, open_link, pupils

router = APIRouter(include_in_schema=False)
router.include_router(attempts.router)
router.include_router(listening.router)
router.include_router(numbers.router)
router.include_router(open_link.router)
router.include_router(pupils.router)
router.include_router(certificates.router)
router.include_router(logos.router)
