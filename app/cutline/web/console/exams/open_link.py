"""An exam's open link: who may come in, what it asks, and which sites may frame it."""

import re

from fastapi import APIRouter, Response

from cutline.services.attempts.entry import arrivals
from cutline.services.exam_admin import settings
from cutline.services.exam_admin.settings import ExamChanges
from cutline.services.exams import exams
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.exams import Exam
from cutline.web.console.forms import Form, web_address
from cutline.web.console.rosters import links_are_local
from cutline.web.console.visit import Author, Visit
from cutline.web.open_links import open_link_of

router = APIRouter(prefix="/exams/{exam_id}/open-link")


@router.get("")
async def show_open_link(visit: Author, exam_id: str) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    values = dict(exam.delivery) | {
        "entry": _entry(exam.delivery),
        "frame_origins": "\n".join(exam.delivery.frame_origins),
    }
    return await _page(visit, exam, Form.showing(values))


@router.post("")
async def set_open_link(visit: Author, exam_id: str) -> Response:
    on = (await Form.posted(visit.request))["on"] == "true"
    delivery = (await visit.db.read(exams.get, exam_id)).delivery
    back = f"/console/exams/{exam_id}/people"
    if delivery.has_open_link:
        lost = (
            "Nobody can join without a code any more."
            if delivery.public
            else "The present code stops working for good."
        )
        await visit.confirm(
            "Make a new access code?" if on else "Turn the open link off?",
            f"{lost} Whoever has started can go on.",
            "Make a new code" if on else "Turn it off",
            back=back,
        )
    await visit.db.write(settings.set_open_link, exam_id, on, visit.stamp)
    notice = "The open link is on, with a new access code." if on else "The open link is off."
    return visit.redirect(back, notice)


@router.post("/settings")
async def save_open_link(visit: Author, exam_id: str) -> Response:
    exam, form = await visit.db.read(exams.get, exam_id), await Form.posted(visit.request)
    here = f"/console/exams/{exam_id}/open-link"
    with form.collecting_errors():
        delivery = _delivery(form, exam.delivery)
        if delivery.public and not exam.delivery.public:
            await visit.confirm(
                f"Make “{exam.title}” public?",
                "Anyone can then sit it, and copy its questions. Do not use them in an exam whose "
                "result matters."
                + " They are shown the right answers too."
                * (exam.delivery.feedback == "answers"),
                "Make it public",
                back=here,
            )
        elif exam.delivery.access_code and not delivery.access_code:
            await visit.confirm(
                "Turn the open link off?",
                "The present code stops working for good. Whoever has started can go on.",
                "Turn it off",
                back=here,
            )
        await visit.db.write(settings.change, exam_id, ExamChanges(delivery=delivery), visit.stamp)
        return visit.redirect(here, "The open link is saved.")
    return await _page(visit, exam, form)


def _entry(delivery: Delivery) -> str:
    return "public" if delivery.public else "code" if delivery.access_code else "off"


def _delivery(form: Form, before: Delivery) -> Delivery:
    code = before.access_code or settings.new_access_code()
    return Delivery.model_validate(
        {
            "public": form["entry"] == "public",
            "access_code": code if form["entry"] == "code" else None,
            "ask_name": form["ask_name"],
            "ask_email": form["ask_email"],
            "consent": " ".join(form["consent"].split()),
            "frame_origins": _sites(form["frame_origins"]),
            "joins_per_day": form["joins_per_day"].strip() or None,
        }
    )


def _sites(typed: str) -> list[str]:
    """People paste the address of the page that is to show it."""
    addresses = map(web_address, typed.replace(",", " ").split())
    return list(dict.fromkeys(re.sub(r"(://[^/?#]+).*", r"\1", each) for each in addresses))


async def _page(visit: Visit, exam: Exam, form: Form) -> Response:
    return visit.page(
        "exams/open_link.html",
        status=form.status,
        form=form,
        exam=exam,
        link=open_link_of(
            visit.request, exam, await visit.db.read(arrivals.count_today, exam.id, visit.stamp.now)
        ),
        local_only=links_are_local(visit),
    )
