"""Results, attempts and examinees."""

from fastapi import APIRouter

from cutline.web.console.results import (
    attempt,
    certificates,
    corrections,
    examinees,
    many,
    overview,
    reports,
    screening,
)

router = APIRouter()
for module in (overview, screening, reports, corrections, many, attempt, certificates, examinees):
    router.include_router(module.router)
