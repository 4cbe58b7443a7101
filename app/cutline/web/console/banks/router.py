"""Every route under /console/banks and /console/calibrations."""

from fastapi import APIRouter

from cutline.web.console.banks import (
    banks,
    calibrating,
    items,
    reports,
    reviewing,
    scoring,
    uploading,
)

router = APIRouter()
# Fixed addresses such as /banks/new come before /banks/{bank_id}.
for module in (uploading, calibrating, items, reviewing, banks, scoring, reports):
    router.include_router(module.router)
