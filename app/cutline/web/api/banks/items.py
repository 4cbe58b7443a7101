"""A bank's items, one at a time."""

from asyncio import to_thread
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Body, Path, Query, Request, Response, UploadFile
from pydantic import Field, model_validator

from cutline.formats.banks.review_fields import Status
from cutline.items.item import ItemType
from cutline.services.banks import items, media
from cutline.services.banks.banks import ItemState
from cutline.services.banks.item_views import ItemDetail, ItemFields, ItemLine, Label
from cutline.services.banks.items import ItemFilter, ItemReview
from cutline.services.banks.media import MediaFile
from cutline.services.banks.review import approving, notes
from cutline.services.banks.review.approving import Approval, ApproveAll
from cutline.services.banks.review.notes import NewComment
from cutline.services.banks.review.shuffling import ShuffleBank, Shuffled
from cutline.services.values import Value
from cutline.web.api.conventions.auth import Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.files.media import media_response, store_media
from cutline.web.jobs import LARGEST_UPLOAD, run_job

router = APIRouter(tags=["Items"])

_EXAMPLE = {"question": "What is 7 + 8?", "options": ["14", "15", "16"], "answer": "B"}


class ItemToSave(ItemReview, ItemFields):
    """An item as it is written in a row of a bank table."""


Fields = Annotated[ItemToSave, Body(examples=[_EXAMPLE])]
ItemName = Annotated[str, Path(description="The item's name.")]


class ItemStateChange(Value):
    state: Literal["active", "retired"] | None = Field(None, examples=["retired"])
    status: Status | None = Field(
        None, description="`approved` approves its newest version. `draft` withdraws its approval."
    )
    version_id: Label | None = Field(None, description="Approve only if this is the newest.")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.state or self.status):
            raise ValueError("Give `state` or `status`.")
        return self


class ItemComment(NewComment):
    item: str = Field(max_length=200, examples=["Q1"])


class Approvals(Value):
    items: dict[Label, Label] | None = Field(
        None,
        max_length=approving.AT_A_TIME,
        description="Each item's `version_id`, by its name. One that has changed is refused.",
    )
    revision: int | None = Field(
        None, examples=[0], description="The bank's `revision`: approve every draft as it was then."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.items is None) == (self.revision is None):
            raise ValueError("Give either `items` or `revision`.")
        return self


@router.get("/banks/{bank_id}/items", responses=refusals(404))
async def list_items(
    context: Context,
    _caller: Manager,
    bank_id: str,
    paging: Paging,
    search: Annotated[
        str, Query(description="Words that must all be in the item.", max_length=200)
    ] = "",
    topic: str | None = None,
    type: ItemType | None = None,
    state: ItemState | None = None,
    status: Annotated[
        Status | None, Query(description="`draft`: all that awaits approval.")
    ] = None,
) -> Listing[ItemLine]:
    """In the bank's order, with their keys."""
    wanted = ItemFilter(search=search, topic=topic, type=type, state=state, status=status)
    page = await context.db.read(
        items.search, bank_id, wanted, paging.cursor, paging.limit, newest=True
    )
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.post(
    "/banks/{bank_id}/items",
    status_code=201,
    responses=refusals(404, conflicts="name_taken, second_approver"),
)
async def add_item(context: Context, caller: Manager, bank_id: str, fields: Fields) -> ItemDetail:
    """Add an item at the end of the bank. Exams get it when they are next published."""
    item = await to_thread(items.read_fields, fields)
    return await context.db.write(items.add, bank_id, item, caller.stamp, fields)


@router.get("/banks/{bank_id}/items/{item:path}", responses=refusals(404))
async def get_item(context: Context, _caller: Manager, bank_id: str, item: ItemName) -> ItemDetail:
    """An item with all its versions."""
    return await context.db.read(items.get, bank_id, item)


@router.put(
    "/banks/{bank_id}/items/{item:path}",
    responses=refusals(404, conflicts="item_changed, second_approver"),
)
async def edit_item(
    context: Context,
    caller: Manager,
    bank_id: str,
    item: ItemName,
    fields: Fields,
    replaces: Annotated[
        int | None, Query(description="Refuse the edit unless this is the newest version.")
    ] = None,
) -> ItemDetail:
    """Replace every field, which makes a new version. Published exams keep the one they have.

    An item whose key or options change needs calibrating again. While an edit is a draft, new exams
    get the last approved version.
    """
    edited = await to_thread(items.read_fields, fields)
    return await context.db.write(items.edit, bank_id, item, edited, replaces, caller.stamp, fields)


@router.patch(
    "/banks/{bank_id}/items/{item:path}",
    responses=refusals(404, conflicts="item_changed, second_approver"),
)
async def set_item_state(
    context: Context, caller: Manager, bank_id: str, item: ItemName, change: ItemStateChange
) -> ItemDetail:
    """Retire an item, so that exams published from now on leave it out, or restore it.

    Or approve it, or make it a draft again.
    """
    db, stamp = context.db, caller.stamp
    if change.status == "approved":
        await db.write(approving.approve_one, bank_id, item, change.version_id, stamp)
    elif change.status:
        await db.write(approving.withdraw, bank_id, item, stamp)
    if change.state:
        await db.write(items.set_state, bank_id, item, change.state, stamp)
    return await db.read(items.get, bank_id, item)


@router.post("/banks/{bank_id}/approvals", responses=refusals(404, conflicts="bank_changed"))
async def approve_items(
    context: Context, caller: Manager, bank_id: str, which: Approvals
) -> Approval:
    """Approve drafts. A key cannot, in a bank where a second person must."""
    if which.revision is None:
        return await context.db.write(approving.approve, bank_id, which.items or {}, caller.stamp)
    request = ApproveAll(bank_id=bank_id, revision=which.revision)
    return await run_job(context, request, caller.stamp, Approval)


@router.post("/banks/{bank_id}/shuffle", responses=refusals(404))
async def shuffle_options(context: Context, caller: Manager, bank_id: str) -> Shuffled:
    """Shuffle the options of every item where that is safe. Its calibrations still hold."""
    return await run_job(context, ShuffleBank(bank_id=bank_id), caller.stamp, Shuffled)


@router.post("/banks/{bank_id}/comments", status_code=201, responses=refusals(404))
async def comment_on_item(
    context: Context, caller: Manager, bank_id: str, new: ItemComment
) -> ItemDetail:
    """Add to an item's `notes`. Examinees never see them."""
    await context.db.write(notes.comment, bank_id, new.item, new, caller.stamp)
    return await context.db.read(items.get, bank_id, new.item)


@router.post("/media", status_code=201, responses=refusals(), max_body_size=LARGEST_UPLOAD)
async def add_media(context: Context, _caller: Manager, file: UploadFile) -> MediaFile:
    """Store a picture, sound or film, for an item's HTML to name as `media/DIGEST`.

    A file that no item names is kept for a day at least.
    """
    return await store_media(context, file)


@router.get(
    "/media/{digest}",
    response_class=Response,
    responses=refusals(404) | {200: {"description": "The file.", "content": {"*/*": {}}}},
)
async def get_media(request: Request, context: Context, _caller: Manager, digest: str) -> Response:
    """A picture, sound or film that an item's HTML names as `media/DIGEST`."""
    return media_response(request, await context.db.read(media.get, digest))
