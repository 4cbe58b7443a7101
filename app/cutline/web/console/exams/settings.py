"""An exam's delivery settings, closing it, and releasing its results."""

from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from fastapi import APIRouter, Response
from pydantic import ValidationError

from cutline.errors import InvalidInput
from cutline.items.numbers import readings
from cutline.services.attempts.listening import sound
from cutline.services.exam_admin import archiving, overview, releasing, settings
from cutline.services.exam_admin.releasing import Releasing
from cutline.services.exam_admin.settings import ExamChanges
from cutline.services.exams import exams
from cutline.services.exams.delivery import Delivery, NextStep
from cutline.services.exams.exams import Exam
from cutline.web.console.forms import Form, web_address
from cutline.web.console.visit import Author, Visit

router = APIRouter(prefix="/exams/{exam_id}")

_TIMES = ("opens_at", "closes_at")
_USUAL = "usual"  # the choice that stands for no `release`
_CHOSEN = ("language", "time_zone", "max_attempts", "navigation", "feedback")


@router.get("/settings")
async def show_settings(visit: Author, exam_id: str) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    return await _settings_page(visit, exam, _form_of(exam))


@router.post("/settings")
async def save_settings(visit: Author, exam_id: str) -> Response:
    exam = await visit.db.read(exams.get, exam_id)
    form = (await Form.posted(visit.request)).brought_up_to_date(_form_of(exam))
    if not form["title"].strip():
        form.errors["title"] = "Enter the title."
    with form.collecting_errors():
        changes = form.parse(ExamChanges, delivery=_delivery(form, exam, visit.stamp.now))
        if not form.errors:
            await _confirm_passed_times(visit, exam, form, changes.delivery)
            await visit.db.write(settings.change, exam_id, changes, visit.stamp)
            return visit.redirect(f"/console/exams/{exam_id}/settings", "The settings are saved.")
    return await _settings_page(visit, exam, form)


@router.post("/close")
async def close(visit: Author, exam_id: str) -> Response:
    end_running = (await Form.posted(visit.request))["running"] == "end"
    exam = await visit.db.read(exams.get, exam_id)
    sitting = "has one more minute" if end_running else "can finish"
    await visit.confirm(
        f"Close “{exam.title}” now?",
        f"Nobody else can start, and whoever is sitting it {sitting}.",
        "Close the exam",
        back=f"/console/exams/{exam_id}/settings",
    )
    await visit.db.write(settings.close_now, exam_id, end_running, visit.stamp)
    return visit.redirect(f"/console/exams/{exam_id}", "The exam is closed.")


@router.post("/release")
async def release(visit: Author, exam_id: str) -> Response:
    asked = Releasing(keys=bool((await Form.posted(visit.request))["keys"]))
    exam, back = await visit.db.read(exams.get, exam_id), f"/console/exams/{exam_id}/results"
    what = "results and right answers" if asked.keys else "results"
    await visit.confirm(
        f"Release the {what} of “{exam.title}”?",
        "Everyone who has finished can see them, and whoever finishes later sees them at once."
        + " They can be passed on, or used in a retake." * asked.keys,
        "Release them",
        back=back,
    )
    await visit.db.write(releasing.release, exam_id, asked, visit.stamp)
    return visit.redirect(back, f"The {what} are released.")


async def _confirm_passed_times(visit: Visit, exam: Exam, form: Form, after: Delivery) -> None:
    """A new zone can move a coming time into the past, which nobody would notice."""
    shown = _form_of(exam)
    for name, verb in zip(_TIMES, ("opens", "closes"), strict=True):
        moved = getattr(after, name) if form[name] == shown[name] else None
        if moved and moved <= visit.stamp.now:
            await visit.confirm(
                "Save these times?",
                f"In {after.time_zone}, {moved:%H:%M} has passed, so the exam {verb} at once.",
                "Save the settings",
                back=f"/console/exams/{exam.id}/settings",
            )


def _form_of(exam: Exam) -> Form:
    delivery, zone = exam.delivery, ZoneInfo(exam.delivery.time_zone)
    values = {"title": exam.title, **dict(delivery)}
    values["release"] = delivery.release or _USUAL
    # Whoever allows retakes here starts from none after a pass.
    values["retake_after_pass"] = delivery.retake_after_pass and delivery.max_attempts > 1
    for name in _TIMES:
        moment = getattr(delivery, name)
        values[name] = moment and f"{moment.astimezone(zone):%Y-%m-%dT%H:%M}"
    for number, level in enumerate(exam.levels):
        values[f"message_{number}"] = delivery.messages.get(level)
        if step := delivery.next_steps.get(level):
            values |= {f"link_{number}": step.url, f"label_{number}": step.label}
        if level in delivery.grades:
            values[f"grade_{number}"] = f"{delivery.grades[level]:g}"
    return Form.showing(values)


def _delivery(form: Form, exam: Exam, now: datetime) -> Delivery:
    values: dict[str, Any] = {name: form[name].strip() for name in _CHOSEN if form[name].strip()}
    values["instructions"] = _lines(form["instructions"])
    values["time_limit_minutes"] = form["time_limit_minutes"].strip() or None
    values["number_format"] = form["number_format"] or None
    if form["release"]:
        values["release"] = None if form["release"] == _USUAL else form["release"]
    if "retake_wait_days" in form.data:
        values["retake_wait_days"] = form["retake_wait_days"].strip() or 0
    if "max_plays" in form.data:
        values["max_plays"] = form["max_plays"].strip() or None
    values["messages"], values["next_steps"], values["grades"] = {}, {}, {}
    for number, level in enumerate(exam.levels):
        if message := _lines(form[f"message_{number}"]):
            values["messages"][level] = message
        link, label = form[f"link_{number}"].strip(), form[f"label_{number}"].strip()
        if link or label:
            with form.collecting_errors(f"link_{number}"):
                values["next_steps"][level] = _next_step(link, label)
        if grade := form[f"grade_{number}"].strip():
            with form.collecting_errors(f"grade_{number}"):
                values["grades"][level] = _grade(grade)
    zone = ZoneInfo(Delivery(time_zone=form["time_zone"]).time_zone)
    shown = _form_of(exam)
    for name in _TIMES:
        # A time that was not touched keeps its seconds, and its side of a change of the clocks.
        # In another zone it is read as it stands, unless it has passed: that is what happened.
        moment = getattr(exam.delivery, name)
        moves = form["time_zone"] != shown["time_zone"] and moment and moment > now
        if form[name] != shown[name] or moves:
            with form.collecting_errors(name):
                values[name] = _moment(form[name], zone) if form[name] else None
    return _with_rule_on_passes(form, exam, values)


def _with_rule_on_passes(form: Form, exam: Exam, values: dict[str, Any]) -> Delivery:
    """With one attempt the rule is left alone, so that an extra attempt needs no exception."""
    delivery = Delivery.model_validate(values)
    if delivery.max_attempts == 1 or not exam.levels or not form["retake_after_pass"]:
        return delivery
    delivery = Delivery.model_validate(values | {"retake_after_pass": form["retake_after_pass"]})
    if delivery.release == "after_close" and not delivery.retake_after_pass:
        form.errors["retake_after_pass"] = (
            "Nobody could retake it, as they would learn whether they passed only after it closes. "
            "Allow retakes after a pass, or tell them sooner."
        )
    return delivery


def _lines(text: str) -> str:
    return "\n".join(text.strip().splitlines())


def _next_step(link: str, label: str) -> NextStep:
    try:
        return NextStep(url=web_address(link), label=label)
    except ValidationError:
        raise InvalidInput(
            "A link starts with https://, http://, mailto: or tel:, and has no spaces. "
            "Its button has up to 100 characters."
        ) from None


def _grade(text: str) -> float:
    found = readings(text.removesuffix("%"))
    if not found or not 0 <= found[0] <= 100:
        raise InvalidInput("A grade is a number from 0 to 100.")
    return float(found[0])


def _moment(text: str, zone: ZoneInfo) -> datetime:
    try:
        local = datetime.strptime(text[:16], "%Y-%m-%dT%H:%M").replace(tzinfo=zone)
    except ValueError:
        raise InvalidInput("Enter a date and time, such as 2030-06-01T09:00.") from None
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise InvalidInput(
            f"The clocks change in {zone.key} that night, so {local:%H:%M} comes twice or not at "
            "all. Choose another time."
        )
    return local


@cache
def _time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name and "Etc/" not in name)


async def _settings_page(visit: Visit, exam: Exam, form: Form) -> Response:
    return visit.page(
        "exams/settings.html",
        status=form.status,
        form=form,
        exam=exam,
        has_results=await visit.db.read(archiving.has_results, exam.id),
        has_sound=await visit.db.read(sound.has_sound, exam.version_id),
        stored=_form_of(exam),
        time_zones=list(dict.fromkeys(["UTC", *_time_zones(), exam.delivery.time_zone])),
        counts=(await visit.db.read(overview.counts, [exam.id]))[exam.id],
        now=visit.stamp.now,
    )
