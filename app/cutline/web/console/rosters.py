"""Add people to an exam or a class: a typed list or a file, its preview, and their slips."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import segno
from fastapi import APIRouter, Depends, Response

from cutline.errors import NotFound
from cutline.services.rosters.rosters import Choices, RosterOutcome, RosterRequest
from cutline.services.work.jobs import Job
from cutline.web.console.forms import Form
from cutline.web.console.visit import Visit
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.web.context import site_url
from cutline.web.jobs import LARGEST_UPLOAD, store_upload
from cutline.wording import counted

SLIPS_A_PAGE = 500
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


@dataclass(frozen=True)
class RosterPages:
    """Under `base`, the people are at /people and a list on its way is at /inviting/JOB."""

    visit: Visit
    noun: str
    section: str
    title: str
    empty: RosterRequest  # says what they are added to
    people_page: Callable[[Form], Awaitable[Response]]

    @property
    def base(self) -> str:
        return f"/console/{self.section}/{self.empty.subject_id}"

    async def send(self) -> Response:
        form = await Form.posted(self.visit.request)
        file = form.file("file")
        if file and form["typed"].strip():
            form.errors["file"] = "Add either the typed names or the file, then the other."
            return await self.people_page(form)
        with form.collecting_errors("file"):
            sent = {
                "upload_id": await store_upload(self.visit.context, file) if file else None,
                "typed": form["typed"],
                "preview": "always" if file else "if_any_question",
            }
            return await self._begin(self.empty.model_copy(update=sent))
        return await self.people_page(form)

    async def follow(self, job_id: str) -> Response:
        job, asked = await self._job(job_id)
        if not job.ended:
            title = "Reading the list" if asked.preview == "always" else "Making the links"
            return progress_page(self.visit, job, title, self.section)
        if job.error:
            form = Form.showing({"typed": asked.typed})
            form.errors["file" if asked.upload_id else "typed"] = job.error.message
            return await self.people_page(form)
        outcome = job.outcome(RosterOutcome)
        if outcome.preview:
            return self._preview_page(job, outcome, Form())
        notice = f"{counted(outcome.added, 'person', 'people')} added."
        if outcome.known:
            notice += f" Here already, with the same link as before: {outcome.known:,}."
        return self.visit.redirect(f"{self.base}/people", notice)

    async def confirm(self, job_id: str) -> Response:
        (job, asked), form = await self._job(job_id), await Form.posted(self.visit.request)
        outcome = job.outcome(RosterOutcome) if job.result else None
        if not (outcome and (preview := outcome.preview)):
            return self.visit.redirect(f"{self.base}/inviting/{job_id}")
        with form.collecting_errors():
            answers = {
                q.row: form[f"row-{q.row}"] for q in (*preview.conflicts, *preview.questions)
            }
            choices = Choices.model_validate(
                {
                    "conflicts": form["conflicts"] or None,
                    "rows": {row: answer for row, answer in answers.items() if answer},
                    "fingerprint": preview.fingerprint,
                }
            )
            chosen = sum(question.row in choices.rows for question in preview.conflicts)
            if choices.conflicts or chosen == preview.conflict_count:
                changes = {"choices": choices, "preview": "if_needed"}
                return await self._begin(asked.model_copy(update=changes))
            form.errors["conflicts"] = "Say who is the same person, and who is someone else."
        return self._preview_page(job, outcome, form)

    async def slips(self, links: dict[str, str], **values: object) -> Response:
        qr_codes = await asyncio.to_thread(_qr_codes, links)
        shared = {"section": self.section, "to": self, "links": links, "qr_codes": qr_codes}
        return self.visit.page("rosters/slips.html", status=200, **shared | values)

    async def _job(self, job_id: str) -> tuple[Job, RosterRequest]:
        job = await job_of(self.visit, job_id, type(self.empty))
        asked = job.asked(type(self.empty))
        if asked.subject_id != self.empty.subject_id:
            raise NotFound(f"There is no such list for this {self.noun}.")
        return job, asked

    async def _begin(self, request: RosterRequest) -> Response:
        return self.visit.redirect(f"{self.base}/inviting/{await submit(self.visit, request)}")

    def _preview_page(self, job: Job, outcome: RosterOutcome, form: Form) -> Response:
        return self.visit.page(
            "rosters/preview.html",
            status=form.status,
            section=self.section,
            to=self,
            form=form,
            job=job,
            found=outcome.preview,
            stale=outcome.stale,
        )


def adding_routes(pages_of: Callable[..., Awaitable[RosterPages]]) -> APIRouter:
    """`pages_of` is a dependency, which also says who may add people."""
    router, their_pages = APIRouter(), Depends(pages_of)

    @router.post("/people", max_body_size=LARGEST_UPLOAD)
    async def add(pages: Annotated[RosterPages, their_pages]) -> Response:
        return await pages.send()

    @router.get("/inviting/{job_id}")
    async def follow(pages: Annotated[RosterPages, their_pages], job_id: str) -> Response:
        return await pages.follow(job_id)

    @router.post("/inviting/{job_id}")
    async def confirm(pages: Annotated[RosterPages, their_pages], job_id: str) -> Response:
        return await pages.confirm(job_id)

    return router


def links_are_local(visit: Visit) -> bool:
    return urlsplit(site_url(visit.request)).hostname in LOCAL_HOSTS


def _qr_codes(links: dict[str, str]) -> dict[str, str]:
    # Choosing the best mask is most of the work, and a random token needs no particular one.
    codes = {key: segno.make_qr(link, error="m", mask=2) for key, link in links.items()}
    return {key: code.svg_inline(scale=3) for key, code in codes.items()}
