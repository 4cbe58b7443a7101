"""Send an exam's results or answers, for the API and the console alike."""

from fastapi.responses import StreamingResponse

from cutline.db.database import Database, ThreadReads
from cutline.services.results.in_bulk import exports
from cutline.services.results.listing import AttemptFilter
from cutline.web.files.downloads import download


async def export_response(
    db: Database,
    exam_id: str,
    content: exports.Content,
    format: exports.Format,
    wanted: AttemptFilter,
    *,
    for_excel: bool = False,
) -> StreamingResponse:
    export = await db.read(exports.prepare, exam_id, content, format, wanted)
    # Starlette takes each chunk of a plain iterator in a thread.
    chunks = exports.chunks(ThreadReads(db), export, wanted, for_excel=for_excel)
    return download(chunks, export.filename)
