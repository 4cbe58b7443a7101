"""Find, look at, add, edit and retire a bank's items."""

from asyncio import to_thread
from functools import partial
from urllib.parse import urlencode

from fastapi import APIRouter, Response

from cutline.items.content.html import with_media_prefix
from cutline.items.item import OPTION_IDS, Item, ItemType
from cutline.items.types.order_scoring import SCORING_TITLES
from cutline.services.banks import attachments, banks, items, media, overview, reports
from cutline.services.banks.calibrations import of_bank
from cutline.services.banks.item_views import ItemDetail
from cutline.services.banks.items import ItemFilter, ItemReview
from cutline.services.banks.review import approving
from cutline.services.banks.review.shuffling import ShuffleBank, Shuffled
from cutline.services.values import checked
from cutline.web.console.banks import item_files, item_form
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Visit
from cutline.web.files.media import media_response
from cutline.web.jobs import LARGEST_UPLOAD, run_job
from cutline.web.rendering.pages import BANK_MEDIA
from cutline.web.rendering.preview import preview_page
from cutline.wording import counted

# An item is named in the query, as its name may hold any character.
router = APIRouter(prefix="/banks")

FEWEST_OPTION_BOXES = 4
SPARE_ROWS = 3


@router.get("/media/{digest}")
async def show_media(visit: Author, digest: str) -> Response:
    return media_response(visit.request, await visit.db.read(media.get, digest))


@router.get("/{bank_id}/items")
async def list_items(visit: Author, bank_id: str, cursor: str | None = None) -> Response:
    query = visit.request.query_params
    filters = {name: query[name] for name in ItemFilter.model_fields if query.get(name)}
    wanted = checked(ItemFilter, filters)
    return visit.page(
        "banks/items.html",
        bank=await visit.db.read(overview.detail, bank_id),
        page=await visit.db.read(items.search, bank_id, wanted, cursor, newest=True),
        filters=filters,
        cursor=cursor,
    )


@router.get("/{bank_id}/items/new")
async def new_item(
    visit: Author, bank_id: str, topic: str = "", type: ItemType | None = None
) -> Response:
    form = Form.showing(
        {"topic": topic, "type": type, "shuffle": "true", "author": visit.login.user.name}
    )
    return await _form_page(visit, bank_id, None, form)


@router.post("/{bank_id}/items/new", max_body_size=LARGEST_UPLOAD)
async def add_item(visit: Author, bank_id: str) -> Response:
    form = await _posted(visit)
    with form.collecting_errors():
        item = await _item_in(form)
        if not form.errors:
            added = await visit.db.write(items.add, bank_id, item, visit.stamp, _review_in(form))
            notice = (
                "The item is added as a draft." if added.status == "draft" else "The item is added."
            )
            return visit.redirect(item_address(bank_id, added.item), notice)
    return await _form_page(visit, bank_id, None, form)


@router.get("/{bank_id}/item")
async def show_item(visit: Author, bank_id: str, name: str) -> Response:
    return await item_page(visit, bank_id, name, Form())


async def item_page(visit: Visit, bank_id: str, name: str, form: Form) -> Response:
    item = await visit.db.read(items.get, bank_id, name)
    newest = next(iter((await visit.db.read(of_bank, bank_id, limit=1)).rows), None)
    return visit.page(
        "banks/item.html",
        status=form.status,
        form=form,
        barred=await visit.db.read(approving.barred, bank_id, [name], visit.stamp.actor),
        bank=await visit.db.read(banks.get, bank_id),
        item=item,
        calibration=newest,
        calibrated=await visit.db.read(reports.item, newest.id, name) if newest else None,
        neighbours=await visit.db.read(items.neighbours, bank_id, name),
        with_media=partial(with_media_prefix, prefix=BANK_MEDIA),
    )


@router.get("/{bank_id}/item/preview")
async def preview_item(visit: Author, bank_id: str, name: str) -> Response:
    bank = await visit.db.read(banks.get, bank_id)
    shown = [each for each in await visit.db.read(items.shown_with, bank_id, name) if each.type]
    if not shown:
        return visit.redirect(item_address(bank_id, name))
    return preview_page(
        shown, title=bank.name, media_prefix=BANK_MEDIA, back_url=item_address(bank_id, name)
    )


@router.get("/{bank_id}/item/edit")
async def show_item_form(visit: Author, bank_id: str, name: str, version: int = 0) -> Response:
    """The form starts from the newest version, or from the earlier `version`."""
    item = await visit.db.read(items.get, bank_id, name)
    start = next((each for each in item.versions if each.version == version), item.versions[0])
    fields, files = await to_thread(items.editable, start.content)
    values = item_form.values_of(fields) | item_files.fields_of(files)
    values |= item.model_dump(include={"author", "reference"})
    values |= {f"shown_{name}": values[name] for name in ("author", "reference")}
    return await _form_page(visit, bank_id, item, Form.showing(values | {"replaces": item.version}))


@router.post("/{bank_id}/item/edit", max_body_size=LARGEST_UPLOAD)
async def edit_item(visit: Author, bank_id: str, name: str) -> Response:
    before, form = await visit.db.read(items.get, bank_id, name), await _posted(visit)
    seen = next((v.version for v in before.versions if str(v.version) == form["replaces"]), 0)
    with form.collecting_errors():
        item = await _item_in(form)
        if not form.errors:
            after = await visit.db.write(
                items.edit, bank_id, name, item, seen, visit.stamp, _review_in(form)
            )
            return visit.redirect(item_address(bank_id, name), _saved(before, after))
    return await _form_page(visit, bank_id, before, form)


@router.post("/{bank_id}/shuffle")
async def shuffle_options(visit: Author, bank_id: str) -> Response:
    done = await run_job(visit.context, ShuffleBank(bank_id=bank_id), visit.stamp, Shuffled)
    said = ["Nothing more can be shuffled."]
    if done.shuffled:
        said = [f"Exams published from now on shuffle {counted(len(done.shuffled), 'question')}."]
    if done.drafts:
        said.append(f"{counted(len(done.drafts), 'draft')} must be approved first.")
    if done.kept_in_order:
        kept = counted(len(done.kept_in_order), "question")
        said.append(f"Left in order: {kept}, such as true or false, or “all of the above”.")
    return visit.redirect(f"/console/banks/{bank_id}/items", " ".join(said))


@router.post("/{bank_id}/item/retire")
async def retire_item(visit: Author, bank_id: str, name: str) -> Response:
    await visit.db.write(items.set_state, bank_id, name, "retired", visit.stamp)
    notice = "The item is retired. Exams that are already published keep it until published again."
    return visit.redirect(item_address(bank_id, name), notice)


@router.post("/{bank_id}/item/restore")
async def restore_item(visit: Author, bank_id: str, name: str) -> Response:
    item = await visit.db.write(items.set_state, bank_id, name, "active", visit.stamp)
    notice = "The item is in use again." if item.state == "active" else "The item is a draft again."
    return visit.redirect(item_address(bank_id, name), notice)


def item_address(bank_id: str, name: str) -> str:
    return f"/console/banks/{bank_id}/item?{urlencode({'name': name})}"


async def _posted(visit: Visit) -> Form:
    return await item_files.with_files_stored(visit.context, await Form.posted(visit.request))


async def _item_in(form: Form) -> Item:
    item = await to_thread(items.read_fields, item_form.fields_in(form))
    return await to_thread(attachments.attached, item, item_files.files_in(form))


def _review_in(form: Form) -> ItemReview:
    """A field that was not touched is left alone, so that an old page undoes nothing."""
    typed = {
        name: form[name] for name in ("author", "reference") if form[name] != form[f"shown_{name}"]
    }
    return ItemReview.model_validate(typed | {"status": "approved" if form["approve"] else "draft"})


def _saved(before: ItemDetail, after: ItemDetail) -> str:
    if after.version < before.version:
        return f"The draft is dropped: this is the same as version {after.version}."
    if after.version == before.version:
        if after.status != before.status:
            return "The item is approved."
        if (after.author, after.reference) != (before.author, before.reference):
            return "Saved. The question is the same, so there is no new version."
        return "Nothing was different, so there is no new version."
    if after.status == "draft":
        return f"Saved as version {after.version}, a draft. No exam gets it until it is approved."
    saved = f"Saved as version {after.version}. Published exams keep the version that they have."
    if after.versions[0].marking_changed:
        return (
            f"{saved} To mark past answers by a corrected key, rescore them in the exam's results."
        )
    return saved


async def _form_page(visit: Visit, bank_id: str, item: ItemDetail | None, form: Form) -> Response:
    filled = max((place for place, option in enumerate(OPTION_IDS, 1) if form[option]), default=0)
    boxes = max(filled, FEWEST_OPTION_BOXES)
    spare = len(OPTION_IDS) if form["type"] == "order" else FEWEST_OPTION_BOXES
    return visit.page(
        "banks/item_form.html",
        status=form.status,
        bank=await visit.db.read(banks.get, bank_id),
        item=item,
        form=form,
        files=item_files.files_in(form),
        rows=range(1, max(item_form.rows_in(form), default=1) + SPARE_ROWS + 1),
        scorings=SCORING_TITLES,
        options=OPTION_IDS[:boxes],
        more_options=OPTION_IDS[boxes : boxes + spare],
    )
