"""The personal links of an exam or a class, as a file for a mail merge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Literal, TypeVar

from fastapi import Request, Response

from cutline.db.database import ThreadReads
from cutline.db.statements import Page
from cutline.formats.io.write_table import csv_chunks, xlsx_chunks
from cutline.services.classes import classes, pupils
from cutline.services.exams import exams
from cutline.services.rosters import people
from cutline.web.context import attempt_url, pupil_url, runtime_of
from cutline.web.files.downloads import download

T = TypeVar("T")
SheetFormat = Literal["csv", "xlsx"]

ROWS_A_READ = 500
# A roster's, so that the file can be uploaded again.
_HEADINGS = ("examinee", "name", "email", "group", "extra_minutes")


async def links_file(
    request: Request,
    exam_id: str,
    file_format: SheetFormat,
    search: str,
    *,
    for_excel: bool = False,
) -> Response:
    exam = await runtime_of(request).db.read(exams.get, exam_id)
    prefix = attempt_url(request, "")
    listing = partial(people.listing, limit=ROWS_A_READ, search=search, invited_only=True)
    rows = (
        (*_details(p), p.status, p.token and prefix + p.token)
        for p in _everyone(request, listing, exam_id)
    )
    return _file(exam.title, ("status", "link"), rows, file_format, for_excel)


async def class_links_file(
    request: Request,
    class_id: str,
    file_format: SheetFormat,
    search: str,
    *,
    for_excel: bool = False,
) -> Response:
    saved = await runtime_of(request).db.read(classes.get, class_id)
    prefix = pupil_url(request, "")
    listing = partial(pupils.listing, limit=ROWS_A_READ, search=search)
    rows = ((*_details(p), prefix + p.token) for p in _everyone(request, listing, class_id))
    return _file(saved.name, ("link",), rows, file_format, for_excel)


def _details(person: people.Place | pupils.Pupil) -> list[object]:
    return [getattr(person, heading) for heading in _HEADINGS]


def _everyone(request: Request, listing: Callable[..., Page[T]], key: str) -> Iterator[T]:
    """Runs in a worker thread."""
    db = ThreadReads(runtime_of(request).db)
    cursor: str | None = ""
    while cursor is not None:
        page = db.read(listing, key, cursor)
        yield from page.rows
        cursor = page.next_cursor


def _file(
    title: str,
    more_headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    file_format: SheetFormat,
    for_excel: bool,
) -> Response:
    table = chain([(*_HEADINGS, *more_headings)], rows)
    chunks = xlsx_chunks(table) if file_format == "xlsx" else csv_chunks(table, for_excel=for_excel)
    return download(chunks, f"{title} links.{file_format}")
