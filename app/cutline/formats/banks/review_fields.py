"""What a file says about an item's review. None of it is part of the item."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from cutline.formats.io.read_table import heading_key, truth
from cutline.items.content.markup import tidy

Status = Literal["draft", "approved"]
REVIEW_COLUMNS = ("status", "author", "reference", "comments")

_APPROVED = "approved ready active live final published operational accepted reviewed inuse ok done"
_DRAFT = "draft pending inreview underreview review needsreview unapproved notapproved"


@dataclass(frozen=True)
class ReviewFields:
    """None, and no comments, where the file does not say."""

    status: Status | None = None
    author: str | None = None
    reference: str | None = None
    comments: tuple[str, ...] = ()

    def cells(self) -> dict[str, str]:
        values = (self.status, self.author, self.reference, "\n".join(self.comments))
        return {name: text for name, text in zip(REVIEW_COLUMNS, values, strict=True) if text}


def read_review(fields: Mapping[str, str], warn: Callable[[str], None]) -> ReviewFields:
    comments = map(one_line, fields.get("comments", "").splitlines())
    return ReviewFields(
        status=_status(one_line(fields.get("status", "")), warn),
        author=one_line(fields.get("author", "")) or None,
        reference=one_line(fields.get("reference", "")) or None,
        comments=tuple(dict.fromkeys(filter(None, comments))),
    )


def one_line(text: str) -> str:
    return " ".join(tidy(text).split())


def _status(cell: str, warn: Callable[[str], None]) -> Status | None:
    if not cell:
        return None
    word, is_so = heading_key(cell), truth(cell)
    if word in _APPROVED.split() or is_so:
        return "approved"
    if word not in _DRAFT.split() and is_so is None:
        warn(f"The status “{cell[:40]}” is neither draft nor approved, so it is taken as draft")
    return "draft"
