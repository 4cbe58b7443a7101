"""Publish a new exam, or a new version of one."""

from sqlalchemy import Connection, func, select

from cutline.db.columns import new_id
from cutline.db.statements import one
from cutline.db.tables.exams import exam_versions
from cutline.db.tables.exams import exams as exam_table
from cutline.errors import InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.banks import banks, calibrations
from cutline.services.exams import exams
from cutline.services.exams.delivery import Delivery
from cutline.services.exams.drafting import Content, Draft, draft_adaptive, draft_fixed
from cutline.services.exams.exams import Exam
from cutline.services.values import Name
from cutline.services.work.run import Run


class NewExam(Content):
    title: Name
    delivery: Delivery = Delivery()


class PublishExam(NewExam):
    exam_id: str | None = None  # to publish that exam's next version


def publish_exam(run: Run, request: PublishExam) -> Exam:
    if request.calibration_id is not None:
        stored = run.db.read(calibrations.load, request.calibration_id)
        bank_id = stored.bank_id
        versions = run.db.read(banks.active_versions, bank_id)
        draft = draft_adaptive(request, stored, versions, run.report)
    else:
        assert request.bank_id is not None
        bank_id = request.bank_id
        draft = draft_fixed(request, run.db.read(banks.active_versions, bank_id))
    exams.check_levels(request.delivery, draft.blueprint.levels)
    return run.db.read(exams.get, run.db.write(_store, request, bank_id, draft, run.stamp))


def _store(conn: Connection, request: PublishExam, bank_id: str, draft: Draft, stamp: Stamp) -> str:
    exam_id = request.exam_id or new_id()
    settings = {"title": request.title, "delivery": request.delivery.model_dump_json()}
    if request.exam_id:
        change = exam_table.update().where(exam_table.c.id == exam_id).values(settings)
        if one(conn, change.returning(exam_table.c.bank_id), "exam").bank_id != bank_id:
            raise InvalidInput("A new version must use the same bank as the exam.")
    else:
        new = {"id": exam_id, "bank_id": bank_id, "open_token": new_token(), "version_id": ""}
        conn.execute(exam_table.insert().values(**new, **settings, created_at=stamp.now))
    add_version(conn, exam_id, request, draft, stamp)
    return exam_id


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
            warnings=draft.warnings,
            blueprint=draft.blueprint.model_dump_json(),
        )
    )
    audit.record(conn, stamp, "exam.published", exam_id, f"version {number}")
    return version_id
