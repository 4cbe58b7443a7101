"""Every route under /console/banks and /console/calibrations."""

from fastapi import APIRouter

from cutline.web.console.banks import (
    banks,
    calibrating,
    items,
    placement,
    reports,
    reviewing,
    scoring,
    uploading,
    watching,
)

router = APIRouter()
# Fixed addresses such as /banks/new come before /banks/{bank_id}.
_FIRST = uploading, calibrating, placement, items, reviewing, watching
for module in (*_FIRST, banks, scoring, reports):
    router.include_router(module.router)
