"""Send a file for the browser to save."""

from collections.abc import AsyncIterable, Iterable
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".json": "application/json",
    ".toml": "application/toml",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def download(chunks: Iterable[bytes] | AsyncIterable[bytes], filename: str) -> StreamingResponse:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"}
    media_type = MEDIA_TYPES[PurePath(filename).suffix]
    return StreamingResponse(chunks, headers=headers, media_type=media_type)


def described(*suffixes: str) -> dict[int | str, dict[str, Any]]:
    """A route's reply, for the OpenAPI description, where it is a file of one of these kinds."""
    content: dict[str, object] = {MEDIA_TYPES[suffix]: {} for suffix in suffixes}
    return {200: {"description": "The file.", "content": content}}
