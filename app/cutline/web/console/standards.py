"""Run a standard-setting study, and use its pass mark."""

import re

from fastapi import APIRouter, Response
from pydantic import ValidationError

from cutline.engine.angoff import FEWEST_PANELLISTS
from cutline.errors import InvalidInput
from cutline.services.banks import banks
from cutline.services.calibrating import pilots
from cutline.services.exam_admin.standard_marks import UseStandard
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.services.mail import states
from cutline.services.standards import panel, rounds, studies
from cutline.services.standards.panel import NewPanellist
from cutline.services.standards.rounds import CloseRound, StudyDetail
from cutline.services.standards.studies import StartStudy, Study, StudyChanges
from cutline.web.console.forms import Form
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.console.waiting import job_of, progress_page, submit
from cutline.web.jobs import run_job
from cutline.web.panel.links import panel_url
from cutline.wording import listed

router = APIRouter()

STUDY = "/standards/{standard_id}"
PANELLIST = STUDY + "/panellists/{panellist_id}"
_ADDRESS = re.compile(r"[^\s,;<>\"]+@[^\s,;<>\"]*")


@router.get("/standards")
async def list_studies(
    visit: Author, bank_id: str, exam_id: str = "", cursor: str = ""
) -> Response:
    return await _list_page(visit, Form.showing({"exam_id": exam_id}), bank_id, cursor)


@router.post("/standards")
async def start(visit: Author, bank_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        request = form.parse(StartStudy, bank_id=None if form["exam_id"] else bank_id)
        study = await run_job(visit.context, request, visit.stamp, Study)
        return visit.redirect(_address(study.id))
    return await _list_page(visit, form, bank_id)


@router.get(STUDY)
async def show(visit: Author, standard_id: str) -> Response:
    return await _study_page(visit, standard_id, Form())


@router.post(STUDY + "/edit")
async def edit(visit: Author, standard_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        await visit.db.write(studies.change, standard_id, form.parse(StudyChanges), visit.stamp)
        return visit.redirect(_address(standard_id), "The study is saved.")
    return await _study_page(visit, standard_id, form)


@router.get(STUDY + "/report")
async def report(visit: Viewer, standard_id: str) -> Response:
    study = await visit.db.read(rounds.detail, standard_id)
    return visit.page("standards/report.html", section="banks", study=study)


@router.post(STUDY + "/panellists")
async def add_panellists(visit: Author, standard_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors("people"):
        people = _people(form["people"])
        added = await visit.db.write(
            panel.add, standard_id, people, visit.stamp, mail=visit.context.post.ready
        )
        notice = f"Added: {len(added)}."
        if known := len(people) - len(added):
            notice += f" On the panel already: {known}."
        return visit.redirect(_address(standard_id), notice)
    return await _study_page(visit, standard_id, form)


@router.post(PANELLIST + "/link")
async def renew_link(visit: Author, standard_id: str, panellist_id: str) -> Response:
    name = (await visit.db.read(panel.get, standard_id, panellist_id)).name
    await visit.confirm(
        f"Give {name} a new link?",
        "Any link that they have stops working. Their ratings stay.",
        "Make a new link",
        back=_address(standard_id),
    )
    await visit.db.write(
        panel.renew_link, standard_id, panellist_id, visit.stamp, mail=visit.context.post.ready
    )
    return visit.redirect(_address(standard_id), f"{name} has a new link.")


@router.post(PANELLIST + "/invitation")
async def mail_link(visit: Author, standard_id: str, panellist_id: str) -> Response:
    visit.context.post.check_ready()
    await visit.db.write(panel.mail_link, standard_id, panellist_id, visit.stamp)
    return visit.redirect(_address(standard_id), "Their link is on its way.")


@router.post(PANELLIST + "/revoke")
async def revoke_link(visit: Author, standard_id: str, panellist_id: str) -> Response:
    name = (await visit.db.read(panel.get, standard_id, panellist_id)).name
    await visit.confirm(
        f"Revoke the link of {name}?",
        "It stops working at once. Their ratings stay, and count if they have finished.",
        "Revoke the link",
        back=_address(standard_id),
    )
    await visit.db.write(panel.revoke_link, standard_id, panellist_id, visit.stamp)
    return visit.redirect(_address(standard_id), "The link is revoked.")


@router.post(PANELLIST + "/remove")
async def remove_panellist(visit: Author, standard_id: str, panellist_id: str) -> Response:
    name = (await visit.db.read(panel.get, standard_id, panellist_id)).name
    await visit.confirm(
        f"Remove {name} from the panel?",
        "Their link and their ratings in the open round go for good. A closed round stays.",
        "Remove them",
        back=_address(standard_id),
    )
    await visit.db.write(panel.remove, standard_id, panellist_id, visit.stamp)
    return visit.redirect(_address(standard_id), f"{name} is off the panel.")


@router.post(STUDY + "/rounds/{number}/close")
async def close_round(visit: Author, standard_id: str, number: int) -> Response:
    form, study = Form(), await visit.db.read(studies.get, standard_id)
    with form.collecting_errors():
        if members := await visit.db.read(rounds.closable, study, number):
            late = listed([each.name for each in members if not each.finished])
            await visit.confirm(
                f"Close round {number}?",
                (f"Not finished, and so left out of this round: {late}. " if late else "")
                + "The round's ratings can then never change. "
                + ("Round 2 opens at the same links." if number == 1 else "The study ends."),
                "Close the round",
                back=_address(standard_id),
            )
            request = CloseRound(study_id=standard_id, number=number, mail=visit.context.post.ready)
            await run_job(visit.context, request, visit.stamp, StudyDetail)
        return visit.redirect(_address(standard_id), f"Round {number} is closed.")
    return await _study_page(visit, standard_id, form)


@router.post(STUDY + "/use")
async def use(visit: Author, standard_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors():
        for_new = Delivery(time_zone=visit.time_zone, navigation="free")
        settings = Delivery() if form["exam_id"] else for_new
        request = form.parse(UseStandard, study_id=standard_id, delivery=settings)
        return visit.redirect(f"{_address(standard_id)}/using/{await submit(visit, request)}")
    return await _study_page(visit, standard_id, form)


@router.get(STUDY + "/using/{job_id}")
async def using(visit: Author, standard_id: str, job_id: str) -> Response:
    job = await job_of(visit, job_id, UseStandard)
    if not job.ended:
        return progress_page(visit, job, "Checking and publishing the exam", "exams")
    if job.error:
        form = Form.showing({"exam_id": job.asked(UseStandard).exam_id})
        form.errors[""] = job.error.message
        return await _study_page(visit, standard_id, form)
    exam = job.outcome(Exam)
    notice = f"Version {exam.version} has the study's pass mark."
    return visit.redirect(f"/console/exams/{exam.id}", notice)


@router.post(STUDY + "/delete")
async def delete(visit: Author, standard_id: str) -> Response:
    study = await visit.db.read(studies.get, standard_id)
    await visit.confirm(
        f"Delete “{study.title}”?",
        "Its panel, links, ratings and results go for good.",
        "Delete the study",
        back=_address(standard_id),
    )
    await visit.db.write(studies.delete, standard_id, visit.stamp)
    return visit.redirect(f"/console/standards?bank_id={study.bank_id}", "The study is deleted.")


def _address(study_id: str) -> str:
    return f"/console/standards/{study_id}"


def _people(text: str) -> list[NewPanellist]:
    """A line each: a name, an address, or both in either order."""
    people = []
    for line in filter(str.strip, text.splitlines()):
        addresses = _ADDRESS.findall(line)
        name = " ".join(_ADDRESS.sub(" ", line).split()).strip(' ,;<>"')
        email = addresses[0] if addresses else None
        try:
            if len(addresses) > 1:
                raise InvalidInput(f"Put each person on a line of their own: “{line[:80]}”.")
            people.append(NewPanellist(name=name or email or "", email=email))
        except ValidationError:
            raise InvalidInput(f"“{line[:80]}” is not a name or an email address.") from None
    if not people:
        raise InvalidInput("Enter the panellists, one on each line.")
    return people


async def _list_page(visit: Visit, form: Form, bank_id: str, cursor: str = "") -> Response:
    return visit.page(
        "standards/list.html",
        status=form.status,
        section="banks",
        form=form,
        bank=await visit.db.read(banks.get, bank_id),
        exams=await visit.db.read(pilots.of_bank, bank_id),
        page=await visit.db.read(studies.newest, bank_id, cursor),
        cursor=cursor,
    )


async def _study_page(visit: Visit, study_id: str, form: Form) -> Response:
    study = await visit.db.read(rounds.detail, study_id)
    members = await visit.db.read(panel.members, study)
    return visit.page(
        "standards/study.html",
        status=form.status,
        section="banks",
        form=form,
        study=study,
        bank=await visit.db.read(banks.get, study.bank_id),
        members=members,
        sent=await visit.db.read(states.of_panellists, [each.id for each in members]),
        mailing=visit.context.post.ready,
        exams=await visit.db.read(pilots.of_bank, study.bank_id),
        link_prefix=panel_url(visit.request, ""),
        fewest=FEWEST_PANELLISTS,
    )
