"""Files on their way to or from a job, stored in chunks so that no transaction is long."""

from datetime import datetime

from sqlalchemy import Connection, select, tuple_

from cutline.db.statements import one
from cutline.db.tables.work import upload_chunks
from cutline.errors import NotFound
from cutline.services.work.jobs import KEPT_FOR

CHUNK_BYTES = 2**20
CHUNKS_PER_SWEEP = 8


def add_chunk(
    conn: Connection, upload_id: str, number: int, filename: str, data: bytes, now: datetime
) -> None:
    conn.execute(
        upload_chunks.insert().values(
            upload_id=upload_id, number=number, filename=filename, data=data, created_at=now
        )
    )


def filename_of(conn: Connection, upload_id: str) -> str | None:
    """None once the file has expired."""
    first = select(upload_chunks.c.filename).filter_by(upload_id=upload_id, number=0)
    return conn.scalars(first).first()


def chunk(conn: Connection, upload_id: str, number: int) -> bytes:
    """One part of the file; the last is shorter than `CHUNK_BYTES`."""
    query = select(upload_chunks.c.data).filter_by(upload_id=upload_id, number=number)
    data: bytes = one(conn, query, "file").data
    return data


def content(conn: Connection, upload_id: str) -> tuple[bytes, str]:
    """The file's bytes and its name."""
    query = select(upload_chunks).where(upload_chunks.c.upload_id == upload_id)
    chunks = conn.execute(query.order_by(upload_chunks.c.number)).all()
    if not chunks or chunks[-1].number != len(chunks) - 1:
        raise NotFound("The file is no longer here. Upload it again.", code="upload_expired")
    return b"".join(chunk.data for chunk in chunks), chunks[0].filename


def tidy(conn: Connection, now: datetime) -> None:
    key = (upload_chunks.c.upload_id, upload_chunks.c.number)
    # First chunks go first, which is how `content` tells a half-deleted file from a whole one.
    old = select(*key).where(upload_chunks.c.created_at < now - KEPT_FOR).order_by(*key)
    conn.execute(upload_chunks.delete().where(tuple_(*key).in_(old.limit(CHUNKS_PER_SWEEP))))
