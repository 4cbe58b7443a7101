"""Read a bank's drafts, comment on them and approve them."""

from functools import partial

from fastapi import APIRouter, Response

from cutline.errors import InvalidInput
from cutline.items.content.html import with_media_prefix
from cutline.services.banks import items, overview
from cutline.services.banks.items import ItemFilter
from cutline.services.banks.review import approving, notes
from cutline.services.banks.review.approving import Approval, ApproveAll
from cutline.services.banks.review.notes import NewComment
from cutline.web.console.banks.items import item_address, item_page
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.jobs import run_job
from cutline.web.rendering.pages import BANK_MEDIA
from cutline.wording import counted, listed

router = APIRouter(prefix="/banks")

DRAFTS_ON_A_PAGE = 20


@router.get("/{bank_id}/drafts")
async def list_drafts(visit: Author, bank_id: str, cursor: str | None = None) -> Response:
    return await _drafts_page(visit, bank_id, Form(), cursor)


@router.post("/{bank_id}/drafts")
async def approve_ticked(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    ticked = (value.partition(" ") for value in form.all("draft")[:DRAFTS_ON_A_PAGE])
    with form.collecting_errors():
        if not (seen := {name: version_id for version_id, _, name in ticked}):
            raise InvalidInput("Tick the drafts that you approve.")
        done = await visit.db.write(approving.approve, bank_id, seen, visit.stamp)
        return visit.redirect(f"/console/banks/{bank_id}/drafts", _in_words(done))
    return await _drafts_page(visit, bank_id, form)


@router.post("/{bank_id}/drafts/all")
async def approve_all(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        request = form.parse(ApproveAll, bank_id=bank_id)
        done = await run_job(visit.context, request, visit.stamp, Approval)
        if form["then"] == "exam" and done.approved:
            return visit.redirect(f"/console/exams/new?bank_id={bank_id}", _in_words(done))
        return visit.redirect(f"/console/banks/{bank_id}/drafts", _in_words(done))
    return await _drafts_page(visit, bank_id, form)


@router.post("/{bank_id}/item/approve")
async def approve_item(visit: Author, bank_id: str, name: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        seen = form["version_id"]
        done = await visit.db.write(approving.approve_one, bank_id, name, seen, visit.stamp)
        return visit.redirect(item_address(bank_id, name), _in_words(done))
    return await item_page(visit, bank_id, name, form)


@router.post("/{bank_id}/item/withdraw")
async def withdraw_approval(visit: Author, bank_id: str, name: str) -> Response:
    await visit.db.write(approving.withdraw, bank_id, name, visit.stamp)
    notice = "The item is a draft again. Published exams keep it until they are published again."
    return visit.redirect(item_address(bank_id, name), notice)


@router.post("/{bank_id}/item/comments")
async def comment_on_item(visit: Author, bank_id: str, name: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        await visit.db.write(notes.comment, bank_id, name, form.parse(NewComment), visit.stamp)
        return visit.redirect(item_address(bank_id, name), "The comment is added.")
    return await item_page(visit, bank_id, name, form)


@router.post("/{bank_id}/second-approver")
async def require_second_approver(visit: Author, bank_id: str) -> Response:
    required = bool((await Form.posted(visit.request))["required"])
    await visit.db.write(approving.require_second_approver, bank_id, required, visit.stamp)
    notice = (
        "From now on a second person must approve. What is approved already stays so."
        if required
        else "Writers may approve their own questions again. The audit log records this."
    )
    return visit.redirect(f"/console/banks/{bank_id}/settings", notice)


def _in_words(done: Approval) -> str:
    said = [f"{counted(len(done.approved), 'item')} approved."] if done.approved else []
    if done.vouched:
        said.append(
            f"An API key wrote {listed(done.vouched, 3)}, so one more person must approve too."
        )
    for reason in dict.fromkeys(done.refused.values()):
        names = [name for name, own in done.refused.items() if own == reason]
        said.append(f"Not approved: {listed(names, 3)}. {reason}")
    return " ".join(said) or "Nothing was waiting for approval."


async def _drafts_page(
    visit: Visit, bank_id: str, form: Form, cursor: str | None = None
) -> Response:
    # The bank's revision is read first, so that it is never newer than what the page shows.
    bank = await visit.db.read(overview.detail, bank_id)
    waiting = ItemFilter(status="draft")
    page = await visit.db.read(items.search, bank_id, waiting, cursor, DRAFTS_ON_A_PAGE)
    names = [line.item for line in page.rows]
    return visit.page(
        "banks/drafts.html",
        status=form.status,
        form=form,
        bank=bank,
        page=page,
        cursor=cursor,
        drafts=await visit.db.read(lambda conn: [items.get(conn, bank_id, n) for n in names]),
        barred=await visit.db.read(approving.barred, bank_id, names, visit.stamp.actor),
        with_media=partial(with_media_prefix, prefix=BANK_MEDIA),
    )
