"""Every route under /api/v1."""

from fastapi import APIRouter

from cutline.web.api import (
    access,
    attempts,
    banks,
    calibrations,
    designs,
    examinees,
    exams,
    items,
    outbox,
    people,
    platforms,
    results,
    reviews,
    webhooks,
)

router = APIRouter(prefix="/api/v1")
# Routes are tried in order, and answers are by far the commonest request.
router.include_router(attempts.router)
router.include_router(banks.router)
router.include_router(calibrations.router)
router.include_router(designs.router)
router.include_router(exams.router)
router.include_router(people.router)
router.include_router(access.router)
router.include_router(results.router)
router.include_router(reviews.router)
router.include_router(examinees.router)
router.include_router(webhooks.router)
router.include_router(outbox.router)
router.include_router(platforms.router)
router.include_router(items.router)
