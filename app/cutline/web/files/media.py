"""Store a picture, sound or film. Send one, or the part of it that a player asks for."""

import asyncio
import re
from collections.abc import AsyncIterator
from itertools import islice

from fastapi import Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from cutline.services.banks import media
from cutline.services.banks.media import MediaFile
from cutline.web.context import Runtime, runtime_of
from cutline.web.jobs import begin_storing

_HEADERS = {
    # An SVG opened by itself is a document: the sandbox keeps it from running script.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "private, max-age=86400, immutable",
    "Accept-Ranges": "bytes",
}


async def store_media(context: Runtime, upload: UploadFile) -> MediaFile:
    """Storing a file again changes nothing, so this needs no protection against repeats."""
    await begin_storing(upload)
    name = upload.filename or "The file"
    file, content = await asyncio.to_thread(media.checked, await upload.read(), name)
    await context.db.write(media.hold, file.digest, context.now())
    rows = media.chunk_rows({file.digest: content})
    while batch := list(islice(rows, media.CHUNKS_PER_WRITE)):
        await context.db.write(media.add_chunks, batch)
    await context.db.write(media.add_files, [file])
    return file


def media_response(request: Request, file: MediaFile) -> Response:
    asked = _asked(request.headers.get("range", ""), file.size)
    if asked is None:
        status, span, headers = 200, range(file.size), {}
    elif asked:
        status, span = 206, asked
        headers = {"Content-Range": f"bytes {span[0]}-{span[-1]}/{file.size}"}
    else:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})

    async def parts() -> AsyncIterator[bytes]:
        db, start = runtime_of(request).db, span.start
        while start < span.stop:
            # Players often hang up, and a cancelled read would cost a connection each time.
            data = await asyncio.shield(db.read(media.part, file.digest, start, span.stop))
            yield data
            start += len(data)

    headers |= _HEADERS | {"Content-Length": str(len(span))}
    return StreamingResponse(parts(), status, headers, file.content_type)


def _asked(header: str, size: int) -> range | None:
    """The bytes that a Range header names. RFC 9110 lets a server ignore any other form."""
    if last := re.fullmatch("bytes=-([0-9]{1,18})", header):
        return range(size)[max(size - int(last[1]), 0) :]
    if span := re.fullmatch("bytes=([0-9]{1,18})-([0-9]{0,18})", header):
        return range(size)[int(span[1]) : int(span[2] or size) + 1]
    return None
