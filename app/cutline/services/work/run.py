"""What a job's handler works with."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar

from sqlalchemy import Connection

from cutline.db.database import BlockingDatabase
from cutline.services.access.audit import Stamp

T = TypeVar("T")

BATCH = 500
# Longer than SQLite's first waits for a lock, so that answers get in between two batches.
PAUSE_SECONDS = 0.01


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

    def write_in_batches(
        self, write: Callable[[Connection, list[T]], object], rows: Iterable[T], size: int = BATCH
    ) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, size)):
            self.db.write(write, batch)
            time.sleep(PAUSE_SECONDS)
