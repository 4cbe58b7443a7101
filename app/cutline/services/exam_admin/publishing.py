"""Publish a new exam, or a new version of one."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import ConfigDict, Field
from sqlalchemy import Connection, func, select

from cutline.db.columns import new_id
from cutline.db.statements import locked, one
from cutline.db.tables.banks import bank_items
from cutline.db.tables.banks import banks as bank_table
from cutline.db.tables.banks import calibrations as calibration_table
from cutline.db.tables.exams import exam_versions
from cutline.db.tables.exams import exams as exam_table
from cutline.errors import Conflict, InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.banks import banks, calibrations
from cutline.services.banks.calibrations import StoredCalibration
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.review import approving
from cutline.services.exam_admin import bank_changes, copying, settings
from cutline.services.exams import exams
from cutline.services.exams.blueprint import Blueprint
from cutline.services.exams.content import Choices, Content
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.drafting import Draft, draft_adaptive, draft_fixed
from cutline.services.exams.exams import Exam
from cutline.services.standards import citing
from cutline.services.values import Name, checked
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run

DRAFTS = 3
_OF_ANY_KIND = {"topics", "items"}


class NewExam(Content):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"title": "Food safety", "calibration_id": "CALIBRATION", "preset": "standard"},
                {"title": "Pilot", "bank_id": "BANK", "cut_scores": ["70%"], "item_count": 40},
            ]
        }
    )

    title: Name
    delivery: Delivery = Delivery()


class PublishExam(NewExam, JobRequest):
    job_kind = "PublishExam"

    # To publish that exam's next version. Settings that `delivery` leaves out then stay.
    exam_id: str | None = None
    # For a new exam that takes that one's settings, where `delivery` leaves them out.
    copy_of: str | None = None
    # The study that gives `cut_scores`. Without it, an earlier version's is cited while it holds.
    standard_id: str | None = None


class CopyChanges(Choices):
    title: Name | None = Field(None, description="By default, “Week 3” is followed by “Week 4”.")
    delivery: Delivery = Field(Delivery(), description="Only the settings that are to differ.")


class _BankChanged(Conflict):
    code = "bank_changed"


def publish_exam(run: Run, request: PublishExam) -> Exam:
    """If the bank changes while the exam is drafted, as by a corrected key, it is drafted again."""
    for _ in range(DRAFTS):
        bank_id, _versions, draft = drafted(run, request)
        with suppress(_BankChanged):
            exam_id = run.write_once(store, request, bank_id, draft, run.stamp)
            return run.db.read(exams.get, exam_id)
    raise _BankChanged("The bank's items kept changing, so nothing was published. Publish again.")


def drafted(
    run: Run, request: PublishExam, stored: StoredCalibration | None = None
) -> tuple[str, dict[str, ItemVersion], Draft]:
    """The bank's id, its items in use, and the version that they would make.

    `stored` is a calibration that will be stored together with the version.
    """
    if stored is None and request.calibration_id is not None:
        stored = run.db.read(calibrations.load, request.calibration_id)
    bank_id = stored.bank_id if stored else request.bank_id
    assert bank_id is not None
    versions = run.db.read(banks.active_versions, bank_id)
    if stored:
        draft = draft_adaptive(request, stored, versions, run.report)
    else:
        draft = draft_fixed(request, versions)
    waiting = run.db.read(approving.drafts_in_words, bank_id, request.items)
    draft = replace(draft, warnings=[*draft.warnings, *waiting])
    if request.exam_id and (request.topics or request.items):
        changes = run.db.read(bank_changes.since_publishing, request.exam_id)
        draft = replace(draft, warnings=[*draft.warnings, *filter(None, [changes.in_words])])
    return bank_id, versions, _citing(run, request, draft, versions)


def _citing(
    run: Run, request: PublishExam, draft: Draft, versions: dict[str, ItemVersion]
) -> Draft:
    if request.standard_id:
        standard = run.db.read(citing.load, request.standard_id)
        return replace(draft, blueprint=standard.cited_in(draft.blueprint, versions))
    earlier_id = request.exam_id or request.copy_of
    cited = run.db.read(exams.get, earlier_id).standard if earlier_id else None
    blueprint, lost = run.db.read(citing.kept, cited, draft.blueprint, versions)
    return replace(draft, blueprint=blueprint, warnings=[*draft.warnings, *lost])


def delivery_of(
    conn: Connection, request: PublishExam, blueprint: Blueprint, now: datetime
) -> Delivery:
    """The settings that publishing would leave the exam with."""
    delivery, forward_only = request.delivery, blueprint.form.facts.ends_when_clear
    if earlier_id := request.exam_id or request.copy_of:
        earlier = exams.get(conn, earlier_id)
        kept = earlier.delivery.model_dump()
        if not request.exam_id:
            kept = copying.copied_settings(earlier, now)
        kept |= earlier.delivery.by_new_levels(earlier.levels, blueprint.levels)
        kept |= {"navigation": "forward"} if forward_only else {}
        delivery = checked(Delivery, kept | delivery.as_changes())
    delivery.check_levels(blueprint.levels)
    delivery.check_navigation(forward_only)
    return delivery


def next_request(conn: Connection, exam_id: str, changes: Choices) -> PublishExam:
    """What publishes the exam again with its last choices, but for `changes`."""
    return checked(PublishExam, {**_choices_with(conn, exam_id, changes), "exam_id": exam_id})


def copy_request(conn: Connection, exam_id: str, changes: CopyChanges) -> PublishExam:
    """What publishes a new exam with this one's choices and settings, but for `changes`."""
    title = changes.title or copying.next_title(conn, exams.get(conn, exam_id))
    choices = _choices_with(conn, exam_id, changes)
    return checked(PublishExam, {**choices, "title": title, "copy_of": exam_id})


def _choices_with(conn: Connection, exam_id: str, changes: Choices) -> dict[str, Any]:
    current = exam_versions.c.id == exam_table.c.version_id
    query = select(exam_table.c.title, exam_versions.c.request).join(exam_versions, current)
    title, asked = one(conn, query.where(exam_table.c.id == exam_id), "exam")
    last = Content.model_validate(asked)
    same_kind = not (changes.bank_id if last.calibration_id else changes.calibration_id)
    kept = last.model_dump(exclude_unset=True, include=None if same_kind else _OF_ANY_KIND)
    if changes.topics or changes.items:  # a new choice replaces the last, however that was made
        kept = {k: v for k, v in kept.items() if k not in ("topics", "items", "item_count")}
    if changes.topics and (marks := kept.get("topic_marks")):
        kept["topic_marks"] = {name: marks[name] for name in marks if changes.topics.get(name)}
    return {**kept, **changes.model_dump(exclude_unset=True), "title": title}


def published_already(conn: Connection, request: PublishExam) -> str | None:
    """An exam that is not archived, with this title and from this bank."""
    bank_id = request.bank_id
    if request.calibration_id:
        bank_id = conn.scalar(
            select(calibration_table.c.bank_id).filter_by(id=request.calibration_id)
        )
    same = {"bank_id": bank_id, "title": request.title, "archived_at": None}
    found: str | None = conn.scalar(select(exam_table.c.id).filter_by(**same).limit(1))
    return found


def store(conn: Connection, request: PublishExam, bank_id: str, draft: Draft, stamp: Stamp) -> str:
    # Held, not changed: a correction waits for this version, and so reaches it.
    bank = locked(select(bank_table.c.listing_id).where(bank_table.c.id == bank_id))
    listing = {"listing_id": one(conn, bank, "bank").listing_id, "state": "active"}
    current = conn.scalars(select(bank_items.c.version_id).filter_by(**listing))
    if not set(current).issuperset(draft.blueprint.items.values()):
        raise _BankChanged("An item has changed since the exam was drafted.")
    if request.exam_id is None:
        return _store_first(conn, request, bank_id, draft, stamp)
    _store_next(conn, request.exam_id, request, bank_id, draft, stamp)
    return request.exam_id


def _store_first(
    conn: Connection, request: PublishExam, bank_id: str, draft: Draft, stamp: Stamp
) -> str:
    delivery = delivery_of(conn, request, draft.blueprint, stamp.now)
    exam_id = new_id()
    conn.execute(
        exam_table.insert().values(
            id=exam_id,
            bank_id=bank_id,
            title=request.title,
            version_id="",
            delivery=delivery.model_dump_json(),
            open_token=new_token(),
            created_at=stamp.now,
        )
    )
    add_version(conn, exam_id, request, draft, stamp)
    if request.copy_of:
        copying.take_over(conn, request.copy_of, exam_id, stamp)
    return exam_id


def _store_next(
    conn: Connection, exam_id: str, request: PublishExam, bank_id: str, draft: Draft, stamp: Stamp
) -> None:
    before = settings.lock(conn, exam_id)
    if before.bank_id != bank_id:
        raise InvalidInput("A new version must use the same bank as the exam.")
    add_version(conn, exam_id, request, draft, stamp)
    carried = before.delivery.by_new_levels(before.levels, draft.blueprint.levels)
    delivery = checked(Delivery, carried | request.delivery.model_dump(exclude_unset=True))
    changes = settings.ExamChanges(title=request.title, delivery=delivery)
    settings.change(conn, exam_id, changes, stamp)


def add_version(
    conn: Connection, exam_id: str, content: Content, draft: Draft, stamp: Stamp
) -> str:
    """Freeze `draft` as the version that new attempts get."""
    version_id = new_id()
    # Updating first locks the exam, so two publishers get different numbers.
    conn.execute(
        exam_table.update().where(exam_table.c.id == exam_id).values(version_id=version_id)
    )
    count = select(func.count()).where(exam_versions.c.exam_id == exam_id)
    number = conn.execute(count).scalar_one() + 1
    asked = content.model_dump(mode="json", include=set(Content.model_fields), exclude_unset=True)
    conn.execute(
        exam_versions.insert().values(
            id=version_id,
            exam_id=exam_id,
            number=number,
            calibration_id=content.calibration_id,
            created_at=stamp.now,
            request=asked,
            figures=draft.figures,
            leaks=draft.leaks and draft.leaks.model_dump(mode="json"),
            warnings=draft.warnings,
            blueprint=draft.blueprint.model_dump_json(),
        )
    )
    citing.record(conn, version_id, draft.blueprint)
    audit.record(conn, stamp, "exam.published", exam_id, f"version {number}")
    return version_id
