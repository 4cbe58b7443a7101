"""Certificates as examinees, the console and the API all get them: listed, printed or as a file."""

import asyncio
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import partial

import segno
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from cutline.db.database import ThreadReads
from cutline.db.statements import Page
from cutline.formats.io.write_table import csv_chunks, xlsx_chunks
from cutline.paths import STATIC
from cutline.services.attempts.model import Attempt
from cutline.services.certificates import issuing, standing
from cutline.services.certificates.standing import Certificate
from cutline.services.exams import exams
from cutline.web.context import Runtime, runtime_of, site_url
from cutline.web.files.downloads import download
from cutline.web.files.links import SheetFormat
from cutline.web.rendering.languages import SOURCE_LANGUAGE, render

_COLUMNS = (
    *("number", "status", "name", "examinee", "title", "level"),
    *("earned_on", "valid_until", "attempt_id"),
)


def public_url(request: Request, certificate: Certificate) -> str:
    return f"{site_url(request)}/certificates/{certificate.number}"


async def issue_due(context: Runtime, exam_id: str, attempt_id: str | None = None) -> None:
    """In short writes, and with none if nothing is due."""
    cursor: str | None = ""
    while cursor is not None:
        batch = await context.db.read(issuing.due, exam_id, context.now(), cursor, attempt_id)
        if batch.rows:
            await context.db.write(issuing.issue, exam_id, batch.rows, context.now())
        cursor = batch.next_cursor


async def of_attempt(context: Runtime, attempt: Attempt) -> Certificate | None:
    await issue_due(context, attempt.exam_id, attempt.id)
    return await context.db.read(standing.of_attempt, attempt.id, context.now())


async def listed(
    request: Request, exam_id: str, cursor: str | None, limit: int, search: str
) -> Page[Certificate]:
    context = runtime_of(request)
    await context.db.read(exams.get, exam_id)
    if not cursor:
        await issue_due(context, exam_id)
    return await context.db.read(standing.listing, exam_id, context.now(), cursor, limit, search)


async def export(
    request: Request,
    exam_id: str,
    file_format: SheetFormat,
    search: str,
    *,
    for_excel: bool = False,
) -> Response:
    context = runtime_of(request)
    exam, now = await context.db.read(exams.get, exam_id), context.now()
    await issue_due(context, exam_id)

    def rows() -> Iterator[Sequence[object]]:
        yield (*_COLUMNS, "url")
        db = ThreadReads(context.db)
        cursor: str | None = ""
        while cursor is not None:
            page = db.read(standing.listing, exam_id, now, cursor, issuing.BATCH, search)
            for each in page.rows:
                cells = each.model_dump(mode="json")
                yield (*(cells[name] for name in _COLUMNS), public_url(request, each))
            cursor = page.next_cursor

    write = xlsx_chunks if file_format == "xlsx" else partial(csv_chunks, for_excel=for_excel)
    return download(write(rows()), f"{exam.title} certificates.{file_format}")


async def printable(
    request: Request,
    certificates: Sequence[Certificate],
    *,
    back: str | None = None,
    more: str | None = None,
    self_contained: bool = False,
) -> HTMLResponse:
    """One sheet for each that is valid. They are of one exam, and so in one language."""
    files = runtime_of(request).kept_look.files
    links = [(each, public_url(request, each)) for each in certificates if each.status == "valid"]
    values: dict[str, object] = {"back": back, "more": more, "style": None, "logo_data": None}
    values["checking_address"] = f"{site_url(request).partition('://')[2]}/certificates"

    def draw() -> str:
        if self_contained:
            values["style"] = Markup((STATIC / "css/certificate.css").read_text("utf-8"))
            values["logo_data"] = files and b64encode(files.png).decode()
        values["sheets"] = [(each, url, _qr_code(url)) for each, url in links]
        language = certificates[0].language if certificates else SOURCE_LANGUAGE
        return render(language, "take/certificates/sheets.html", values)

    return HTMLResponse(await asyncio.to_thread(draw))


def _qr_code(url: str) -> Markup:
    # Choosing the best mask is most of the work, and a random number needs no particular one.
    return Markup(segno.make_qr(url, error="m", mask=2).svg_inline(omitsize=True))
