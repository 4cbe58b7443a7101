"""The queue of slow work: one row for each request, with a lease and progress."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, locked, one
from cutline.db.tables.work import jobs
from cutline.errors import CutlineError, Unavailable
from cutline.services.access.audit import Stamp

Model = TypeVar("Model", bound=BaseModel)

LEASE = timedelta(seconds=60)
KEPT_FOR = timedelta(days=1)
LOST = Unavailable("The server stopped during this work. Start it again.", code="job_lost")
_FAMILIES = {family.__name__: family for family in CutlineError.__subclasses__()}
_QUEUED = select(jobs).where(jobs.c.status == "queued").order_by(jobs.c.id).limit(1)


@dataclass(frozen=True)
class Job:
    id: str
    kind: str  # the name of its request's class
    request: str
    actor: str
    status: Literal["queued", "running", "done", "failed"]
    progress: float
    result: str | None
    error: CutlineError | None

    @property
    def ended(self) -> bool:
        return self.status in ("done", "failed")

    def asked(self, request_type: type[Model]) -> Model:
        return request_type.model_validate_json(self.request)

    def outcome(self, result_type: type[Model]) -> Model:
        """What an ended job returned, or the error that it raised."""
        if self.error:
            raise self.error
        assert self.result is not None
        return result_type.model_validate_json(self.result)


def submit(conn: Connection, request: BaseModel, stamp: Stamp) -> str:
    job_id = new_id()
    conn.execute(
        jobs.insert().values(
            id=job_id,
            kind=type(request).__name__,
            request=request.model_dump_json(exclude_unset=True),
            actor=stamp.actor,
            status="queued",
            created_at=stamp.now,
        )
    )
    return job_id


def get(conn: Connection, job_id: str) -> Job:
    return _job(one(conn, select(jobs).where(jobs.c.id == job_id), "job"))


def any_queued(conn: Connection) -> bool:
    return conn.execute(_QUEUED).first() is not None


def claim(conn: Connection, now: datetime) -> Job | None:
    row = conn.execute(locked(_QUEUED, skip_locked=True)).first()
    if row is None:
        return None
    running = {"status": "running", "lease_until": now + LEASE}
    conn.execute(jobs.update().where(jobs.c.id == row.id).values(running))
    return _job(row)


def renew(conn: Connection, job_id: str, progress: float, now: datetime) -> None:
    renewed = {"progress": progress, "lease_until": now + LEASE}
    conn.execute(jobs.update().where(jobs.c.id == job_id).values(renewed))


def succeed(conn: Connection, job_id: str, result: str) -> None:
    done = {"status": "done", "progress": 1.0, "result": result, "error": None}
    conn.execute(jobs.update().where(jobs.c.id == job_id).values(done))


def fail(conn: Connection, job_id: str, error: CutlineError) -> None:
    conn.execute(jobs.update().where(jobs.c.id == job_id).values(_failure(error)))


def tidy(conn: Connection, now: datetime) -> None:
    """Fail the jobs whose process died, and forget old ones."""
    lost = jobs.update().where(jobs.c.status == "running", jobs.c.lease_until < now)
    conn.execute(lost.values(_failure(LOST)))
    conn.execute(jobs.delete().where(jobs.c.created_at < now - KEPT_FOR))


def _failure(error: CutlineError) -> dict[str, object]:
    family = next((name for name, kind in _FAMILIES.items() if isinstance(error, kind)), "")
    return {"status": "failed", "error": {"family": family, "attributes": vars(error)}}


def _error(stored: dict[str, Any]) -> CutlineError:
    error = _FAMILIES.get(stored["family"], CutlineError)(stored["attributes"]["message"])
    vars(error).update(stored["attributes"])
    return error


def _job(row: Row) -> Job:
    error = row.error and _error(row.error)
    return Job(
        row.id, row.kind, row.request, row.actor, row.status, row.progress, row.result, error
    )
