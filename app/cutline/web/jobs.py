"""Hand files and slow work to the job processes."""

import asyncio
import math
from collections.abc import AsyncIterator
from itertools import count
from typing import TypeVar

from fastapi import Response, UploadFile
from pydantic import BaseModel

from cutline.db.columns import new_id
from cutline.errors import TooLarge, Unavailable
from cutline.services.access.audit import Stamp
from cutline.services.work import jobs, uploads
from cutline.services.work.run import MadeFile
from cutline.web import calls
from cutline.web.context import Runtime
from cutline.web.files.downloads import download

Result = TypeVar("Result", bound=BaseModel)

LARGEST_FILE = 100 * 2**20
LARGEST_UPLOAD = LARGEST_FILE + 2**19  # with the form around it
FIRST_POLL_SECONDS = 0.01
SLOWEST_POLL_SECONDS = 0.25


async def begin_storing(file: UploadFile) -> None:
    if (file.size or 0) > LARGEST_FILE:
        raise TooLarge(f"The file is larger than {LARGEST_FILE // 2**20} MB.")
    if handling := calls.current.get():
        await handling.write.commit()  # a file is too long for one transaction


async def store_upload(context: Runtime, file: UploadFile) -> str:
    await begin_storing(file)
    upload_id, filename = new_id(), (file.filename or "upload")[-200:]
    for number in count():
        data = await file.read(uploads.CHUNK_BYTES)
        await context.db.write(uploads.add_chunk, upload_id, number, filename, data, context.now())
        if len(data) < uploads.CHUNK_BYTES:
            break
    return upload_id


def send_file(context: Runtime, file: MadeFile) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        for number in count():
            yield (data := await context.db.read(uploads.chunk, file.upload_id, number))
            if len(data) < uploads.CHUNK_BYTES:
                return

    return download(chunks(), file.filename)


async def run_job(
    context: Runtime, request: jobs.JobRequest, stamp: Stamp, result_type: type[Result]
) -> Result:
    """Wait for the job and return its result, or raise its error."""
    handling = calls.current.get()
    if handling is None:
        job_id = await context.db.write(jobs.submit, request, stamp)
        return (await wait_for(context, job_id)).outcome(result_type)
    job_id = await handling.submit(request, stamp)
    calls.current.set(None)  # only a call's first job is stored with it
    while True:
        await handling.beat()
        job = await wait_for(context, job_id, calls.BEAT_SECONDS)
        if job.ended and not (handling.may_revive and isinstance(job.error, Unavailable)):
            return job.outcome(result_type)


async def wait_for(context: Runtime, job_id: str, seconds: float = math.inf) -> jobs.Job:
    """The job once it has ended, or as it stands after `seconds`."""
    pause = FIRST_POLL_SECONDS
    while not (job := await context.db.read(jobs.get, job_id)).ended and seconds > 0:
        await asyncio.sleep(pause)
        seconds -= pause
        pause = min(pause * 1.2, SLOWEST_POLL_SECONDS)
    return job
