"""An item as staff and programs see it."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_serializer

from cutline.formats.banks.review_fields import Status
from cutline.formats.banks.table.item_fields import fields_of
from cutline.formats.banks.table.key_cells import FLAGS
from cutline.items.content.formulas import excerpt
from cutline.items.item import OPTION_IDS, Item, ItemType
from cutline.services.banks.banks import ItemState, Listed
from cutline.services.banks.item_content import ItemContent, content_of
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.review.notes import ItemNote
from cutline.services.values import Value

HEADING_LENGTH = 70

Source = Annotated[str, StringConstraints(max_length=100_000)]
Label = Annotated[str, StringConstraints(max_length=200)]


class ItemFields(Value):
    """An item as it is written in a row of a bank table."""

    item: Label = Field("", description="Its name, which never changes. Default: the next Qn.")
    type: ItemType | None = Field(None, description="By default, told from options and answer.")
    question: Source = Field("", description="Empty for an item that its caller shows.")
    options: list[Source] = Field([], max_length=len(OPTION_IDS), description="A, B, C ...")
    answer: Source = Field(
        "",
        description="`B`, `A,C`, accepted texts as `colour|color`, or `3.14 ± 0.01`. For `match`, "
        "a pair on each line, as `cat -> mew`. Gaps stand in the question, as `{{Rome}}`.",
    )
    marks: Label = Field(
        "", description="What it is worth. Default: 1.", coerce_numbers_to_str=True
    )
    partial_credit: Source = Field("", description="As in a bank table, such as `B = 50%`.")
    answer_feedback: Source = Field("", description="Such as `B = Too few|C = Too many`.")
    answer_unit: Label = Field("", description="Shown beside a number's box, as `kg`.")
    rejected: Source = Field("", description="Texts that are wrong although the key matches them.")
    format: Literal["text", "markdown", "html"] = "text"
    shuffle: bool = False
    case_sensitive: bool = False
    exact: bool = Field(False, description="Capitals, punctuation and spacing all count.")
    wildcards: bool = False
    passage: Source = ""
    feedback: Source = ""
    topic: Label = ""
    testlet: Label = ""
    dimension: Label = ""
    enemies: Source = Field("", description="Items never to give with this one, with commas.")
    difficulty: Label = Field("", description="easy, medium, hard, or the share right, as `0.7`.")
    level: Label = Field("", description="Such as `B1`: people at that level usually get it right.")


class ItemLine(Value):
    item: str
    state: ItemState = Field(
        description="`active` in new exams, a `draft` with no approved version, `retired` by "
        "staff, or `gone` from a corrected file."
    )
    status: Status = Field("approved", description="Of the newest version.")
    version: int
    version_id: str = Field("", description="What an approval names, to show what was read.")
    approved_version: int | None = Field(None, description="The one that new exams get.")
    author: str = ""
    reference: str = ""
    type: ItemType | None
    topic: str | None
    question: str = Field(description="As plain text.")
    options: list[str]
    key: list[str] = Field(description="The right options' text, or the accepted answers.")
    excerpt_html: str = Field("", description="The question's start, with its formulas.")
    key_html: list[str] = Field([], description="The key, with its formulas and pictures.")


class VersionDetail(Value):
    version: int
    created_at: datetime
    marking_changed: bool = Field(description="Whether this version changed the key or options.")
    fields: ItemFields = Field(description="What to send to edit it, or to bring it back.")
    content: Item = Field(description="Safe HTML, in which `media/DIGEST` is a stored file.")

    @field_serializer("content")
    def _in_one_shape(self, item: Item) -> ItemContent:
        return content_of(item)


class ItemDetail(ItemLine):
    versions: list[VersionDetail] = Field(description="Newest first.")
    writers: list[str] = Field(description="Who wrote the newest version, the last editor last.")
    notes: list[ItemNote] = Field(description="Comments and approvals, oldest first.")


def is_unnamed(name: str) -> bool:
    """Whether an import made the name up, for a question that had none."""
    return re.fullmatch(r"Q-[0-9a-f]{8}(-[0-9a-f]+)*", name) is not None


def heading(name: str, question: str | None) -> str:
    """What a person knows a question by: its name, or its first words if nobody named it."""
    words = " ".join((question or "").split())
    if not (words and is_unnamed(name)):
        return name
    return words if len(words) <= HEADING_LENGTH else words[: HEADING_LENGTH - 1].rstrip() + "…"


def written_fields(item: Item) -> ItemFields:
    cells = fields_of(item)
    # An empty option that the file had keeps its place, since the key names options by letter.
    last = max(cells.keys() & set(OPTION_IDS), default=None)
    letters = OPTION_IDS[: OPTION_IDS.index(last) + 1] if last else ()
    options = [cells.pop(letter, "") for letter in letters]
    flags = {flag: flag in cells for flag in FLAGS}
    # Not validated: a file may hold longer texts than a form may.
    return ItemFields.model_construct(None).model_copy(
        update={**cells, **flags, "options": options}
    )


def line_of(listed: Listed, *, newest: bool = True) -> ItemLine:
    """Of its newest version, or else of the one that exams get."""
    version = listed.newest if newest else listed.version
    item = version.item
    return ItemLine(
        item=item.name,
        state=listed.state,
        status=listed.status,
        version=version.number,
        version_id=version.id,
        approved_version=listed.approved.number if listed.approved else None,
        author=listed.author,
        reference=listed.reference,
        type=item.type,
        topic=item.topic,
        question=item.text,
        options=[option.text for option in item.options],
        key=item.key_texts(),
        excerpt_html=excerpt(item.text),
        key_html=item.key_html(item.options, "point"),
    )


def version_detail(version: ItemVersion) -> VersionDetail:
    return VersionDetail(
        version=version.number,
        created_at=version.created_at,
        marking_changed=version.number > 1 and version.marking_id == version.id,
        fields=written_fields(version.item),
        content=version.item,
    )
