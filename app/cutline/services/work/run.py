"""What a job's handler works with."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar

from sqlalchemy import Connection

from cutline.db.columns import new_id
from cutline.db.database import BlockingDatabase
from cutline.services.access.audit import Stamp
from cutline.services.values import Value
from cutline.services.work import uploads

T = TypeVar("T")

BATCH = 500
# Longer than SQLite's first waits for a lock, so that answers get in between two batches.
PAUSE_SECONDS = 0.01


class MadeFile(Value):
    upload_id: str
    filename: str


@dataclass
class Run:
    db: BlockingDatabase
    actor: str
    clock: Callable[[], datetime]
    progress: float = 0.0

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.actor, self.clock())

    def report(self, share_done: float) -> None:
        self.progress = share_done

    def hand_over(self, data: bytes, filename: str) -> MadeFile:
        """Store a file for the web process to send."""
        file, size = MadeFile(upload_id=new_id(), filename=filename), uploads.CHUNK_BYTES
        for number in range(len(data) // size + 1):
            chunk = data[number * size : (number + 1) * size]
            self.db.write(uploads.add_chunk, file.upload_id, number, filename, chunk, self.clock())
        return file

    def write_in_batches(
        self, write: Callable[[Connection, list[T]], object], rows: Iterable[T], size: int = BATCH
    ) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, size)):
            self.db.write(write, batch)
            time.sleep(PAUSE_SECONDS)
