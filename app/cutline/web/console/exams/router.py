"""The routes under /console/exams, but for results."""

from fastapi import APIRouter

from cutline.web.console.exams import (
    archiving,
    early_finish,
    inviting,
    open_link,
    overview,
    people,
    previewing,
    publishing,
    settings,
)

router = APIRouter()
router.include_router(publishing.router)  # first, or "new" would be taken for an exam's id
router.include_router(previewing.router)
router.include_router(overview.router)
router.include_router(people.router)
router.include_router(open_link.router)
router.include_router(inviting.router)
router.include_router(settings.router)
router.include_router(archiving.router)
router.include_router(early_finish.router)
