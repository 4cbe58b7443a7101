"""An HTTP client light enough that the server, not the load generator, is what gets measured."""

import asyncio
import re
from dataclasses import dataclass

_LENGTH = re.compile(rb"content-length: (\d+)")
_LOCATION = re.compile(rb"location: (\S+)")


@dataclass(frozen=True)
class Reply:
    status: int
    location: str | None
    body: bytes


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, port: int) -> "Connection":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def ask(self, method: str, path: str, headers: str = "", body: str = "") -> Reply:
        start = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
        self._writer.write(f"{start}{headers}\r\n{body}".encode())
        head = await self._reader.readuntil(b"\r\n\r\n")
        length, location = _LENGTH.search(head), _LOCATION.search(head)
        content = await self._reader.readexactly(int(length[1]) if length else 0)
        return Reply(int(head[9:12]), location[1].decode() if location else None, content)

    def close(self) -> None:
        self._writer.close()
