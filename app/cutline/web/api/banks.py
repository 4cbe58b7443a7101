"""Banks."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from cutline.services.banks.importing import BankImported, ImportBank
from cutline.services.values import Name
from cutline.web.api.auth import Manager
from cutline.web.api.errors import refusals
from cutline.web.context import Context
from cutline.web.jobs import LARGEST_UPLOAD, run_job, store_upload

router = APIRouter(tags=["Banks"])


@router.post("/banks", status_code=201, responses=refusals(), max_body_size=LARGEST_UPLOAD)
async def create_bank(
    context: Context, caller: Manager, file: UploadFile, name: Annotated[Name | None, Form()] = None
) -> BankImported:
    request = ImportBank(upload_id=await store_upload(context, file), name=name)
    return await run_job(context, request, caller.stamp, BankImported)
