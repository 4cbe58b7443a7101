"""What has changed in a bank since it was calibrated."""

from fastapi import APIRouter, Response

from cutline.services.banks import items, overview
from cutline.services.monitoring.watch import findings, watching
from cutline.services.monitoring.watch.watching import WatchBank
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.wording import counted

router = APIRouter(prefix="/banks")


@router.get("/{bank_id}/watch")
async def show_watch(visit: Author, bank_id: str, job: str = "") -> Response:
    found = await visit.db.read(watching.up_to_date, bank_id, visit.stamp.now)
    if not (found or job):
        begun = await submit(visit, WatchBank(bank_id=bank_id))
        return visit.redirect(f"/console/banks/{bank_id}/watch?job={begun}")
    if not found:
        looking = await job_of(visit, job, WatchBank)
        if not looking.ended:
            return progress_page(visit, looking, "Comparing answers with the calibration", "banks")
        if looking.error:
            raise looking.error
        # More attempts may have closed meanwhile, and during a sitting they always will have.
        found = await visit.db.read(findings.stored, bank_id)
    if not found:
        return visit.redirect(f"/console/banks/{bank_id}/watch")
    return visit.page(
        "banks/watch.html",
        bank=await visit.db.read(overview.detail, bank_id),
        found=found,
        headings=await visit.db.read(items.headings, bank_id, [each.item for each in found.items]),
        still_giving=await visit.db.read(watching.still_giving, bank_id, found),
    )


@router.post("/{bank_id}/watch/retire")
async def retire_flagged(visit: Author, bank_id: str) -> Response:
    names = (await Form.posted(visit.request)).all("item")
    retired = await visit.db.write(watching.retire, bank_id, names, visit.stamp)
    notice = f"{counted(len(retired), 'question')} retired." if retired else "Nothing was retired."
    return visit.redirect(f"/console/banks/{bank_id}/watch", notice)
