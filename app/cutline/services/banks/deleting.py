"""Delete a bank that no exam was made from."""

from sqlalchemy import Connection, select

from cutline.db.tables.banks import bank_watches, calibrations, item_notes
from cutline.db.tables.banks import banks as bank_table
from cutline.db.tables.exams import exams
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks
from cutline.services.work import jobs
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run


class DeleteBank(JobRequest):
    job_kind = "DeleteBank"

    bank_id: str


def delete_bank(run: Run, request: DeleteBank) -> DeleteBank:
    """The bank goes at once. What only it pointed at is cleared afterwards, in short batches."""
    run.write_once(_remove, request.bank_id, run.stamp)
    return request


def _remove(conn: Connection, bank_id: str, stamp: Stamp) -> None:
    bank = banks.lock(conn, bank_id)
    if title := conn.scalar(select(exams.c.title).where(exams.c.bank_id == bank_id).limit(1)):
        raise Conflict(
            f"The exam “{title}” was made from this bank, so its items must stay on record.",
            code="bank_in_use",
        )
    for table in (calibrations, item_notes, bank_watches):
        conn.execute(table.delete().filter_by(bank_id=bank_id))
    conn.execute(bank_table.delete().where(bank_table.c.id == bank_id))
    audit.record(conn, stamp, "bank.deleted", bank_id, bank.name)
    jobs.clear_leftovers_soon(conn, stamp.now)
