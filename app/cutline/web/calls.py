"""A POST to the API, carried out so that sending it again makes nothing twice.

Its writes and its reply are one transaction. If it queues a job instead, the call is stored with
the job, and a resent call waits for that job.
"""

import asyncio
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta

from cutline.db.open_write import OpenWrite
from cutline.services.access.audit import Stamp
from cutline.services.work import idempotency, jobs
from cutline.services.work.idempotency import ERASED, RESENT_WITHIN, Call, Earlier, Reply
from cutline.services.work.jobs import JobRequest
from cutline.web.context import Runtime

BEAT_SECONDS = 1.0
# A server that waits for a job says so at each beat. After this long, it has given up or died.
ABANDONED_AFTER = timedelta(seconds=3)
POLL_SECONDS = 0.1


class Repeated(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


@dataclass
class Handling:
    context: Runtime
    write: OpenWrite
    call: Call | None = None  # None where nothing is to be kept
    job_id: str | None = None
    stored: bool = False  # whether the call's row is this request's to settle
    may_revive: bool = False

    async def begin(self, call: Call) -> None:
        """Take up where an earlier try left off, or raise its reply."""
        self.call = call
        earlier = await self.context.db.read(idempotency.earlier, call)
        if earlier and call.idempotency_key is None:
            earlier = await self._if_abandoned(call, earlier)
        if earlier and earlier.reply == ERASED and call.idempotency_key:
            # It is not this request's to settle, or the refusal would free the key.
            raise Repeated(ERASED)
        if earlier:
            self._resume(earlier)

    async def submit(self, request: JobRequest, stamp: Stamp) -> str:
        db, call = self.context.db, self.call
        await self.write.commit()
        if call and not self.job_id:
            self.job_id = await db.write(idempotency.start_job, call, request, stamp)
            self.stored = self.job_id is not None
            if not self.stored and call.idempotency_key:
                await self.begin(call)
        return self.job_id or await db.write(jobs.submit, request, stamp)

    async def beat(self) -> None:
        """Call this regularly while the job runs."""
        db, now = self.context.db, self.context.now()
        if self.call and self.stored and self.call.idempotency_key is None:
            await db.write(idempotency.attend, self.call, now)
        # Only once, so that a job which kills its process does not run for ever.
        if self.job_id and self.may_revive:
            self.may_revive = not await db.write(jobs.revive, self.job_id, now)

    async def succeed(self, reply: Reply | None) -> None:
        """Commit the call's writes with `reply`, which is None if it cannot be kept."""
        db, call = self.context.db, self.call
        if call and reply and not self.stored and (call.idempotency_key or self.write.begun):
            self.stored = await db.write(idempotency.add_reply, call, reply, self.context.now())
            if not self.stored and call.idempotency_key:
                await self.refuse()
        await self.write.commit()

    async def refuse(self) -> None:
        """Undo the call's writes. If a twin with its key has succeeded, raise that one's reply."""
        await self.write.undo()
        if self.call and self.call.idempotency_key and not self.stored:
            earlier = await self.context.db.read(idempotency.earlier, self.call)
            if earlier and earlier.reply:
                raise Repeated(earlier.reply)

    async def answered(self, reply: Reply | None) -> None:
        """The caller is about to know the outcome. Only a success under a key is kept for more."""
        if self.call and self.stored:
            if not (self.call.idempotency_key and reply):
                await self.context.db.write(idempotency.forget, self.call)
            elif self.job_id:
                await self.context.db.write(idempotency.keep_reply, self.call, reply)
            self.stored = False

    def _resume(self, earlier: Earlier) -> None:
        self.stored = True
        if earlier.reply:
            raise Repeated(earlier.reply)
        self.job_id, self.may_revive = earlier.job_id, True

    async def _if_abandoned(self, call: Call, first: Earlier) -> Earlier | None:
        """With no key, a twin that is still being answered is another call, not an earlier try."""
        db = self.context.db
        while (silence := self.context.now() - first.attended_at) < ABANDONED_AFTER:
            await asyncio.sleep(POLL_SECONDS)
            latest = await db.read(idempotency.earlier, call)
            if latest is None or latest.attended_at != first.attended_at:
                return None
        if silence < RESENT_WITHIN:
            return first
        await db.write(idempotency.forget, call)
        return None


current = ContextVar[Handling | None]("handling", default=None)
