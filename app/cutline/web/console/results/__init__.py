"""Results, attempts and examinees."""

from fastapi import APIRouter

from cutline.web.console.results import attempt, corrections, examinees, overview

router = APIRouter()
for module in (overview, corrections, attempt, examinees):
    router.include_router(module.router)
