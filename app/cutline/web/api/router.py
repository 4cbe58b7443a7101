"""The routes under /api/v1, less those that sit an attempt, which the app tries first."""

from fastapi import APIRouter

from cutline.web.api import access
from cutline.web.api.attempts import plays
from cutline.web.api.banks import banks, calibrations, items, standards
from cutline.web.api.classes import classes, pupils
from cutline.web.api.exams import designs, exams, people
from cutline.web.api.integrations import mail, outbox, platforms, webhooks
from cutline.web.api.organisation import backups, certificates, look
from cutline.web.api.results import examinees, reports, results, reviews

PREFIX = "/api/v1"

router = APIRouter(prefix=PREFIX)
router.include_router(banks.router)
router.include_router(calibrations.router)
router.include_router(designs.router)
router.include_router(exams.router)
router.include_router(standards.router)
router.include_router(people.router)
router.include_router(plays.router)
router.include_router(classes.router)
router.include_router(pupils.router)
router.include_router(access.router)
router.include_router(results.router)
router.include_router(reports.router)
router.include_router(reviews.router)
router.include_router(examinees.router)
router.include_router(certificates.router)
router.include_router(look.router)
router.include_router(backups.router)
router.include_router(webhooks.router)
router.include_router(mail.router)
router.include_router(outbox.router)
router.include_router(platforms.router)
router.include_router(items.router)
