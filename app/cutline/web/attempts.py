"""What the API and the pages share about attempts."""

import re

from fastapi import Response

from cutline.services.attempts import closing, views
from cutline.services.attempts.model import AttemptView
from cutline.services.banks.item_versions import MediaFile
from cutline.web.context import Runtime


async def up_to_date(context: Runtime, view: AttemptView) -> AttemptView:
    """Close a lapsed attempt now, rather than show a step that can no longer be answered."""
    now = context.now()
    if not view.attempt.lapse(now):
        return view
    await context.db.write(closing.close_if_lapsed, view.attempt.id, now)
    return await context.db.read(views.by_id, view.attempt.id)


def media_response(file: MediaFile, byte_range: str = "") -> Response:
    """`byte_range` is the Range header: a player needs parts of a file to seek in it."""
    headers = {
        # An SVG opened by itself is a document: the sandbox keeps it from running script.
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "Cache-Control": "private, max-age=86400, immutable",
    }
    asked, size = re.fullmatch("bytes=([0-9]{1,12})-([0-9]{0,12})", byte_range), len(file.data)
    if asked and (first := int(asked[1])) <= (last := min(int(asked[2] or size), size - 1)):
        headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        return Response(file.data[first : last + 1], 206, headers, file.content_type)
    return Response(file.data, media_type=file.content_type, headers=headers)
