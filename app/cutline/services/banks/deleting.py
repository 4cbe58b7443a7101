"""Delete a bank that no exam was made from."""

from sqlalchemy import Connection, select

from cutline.db.tables.banks import bank_items, calibration_items, calibrations, item_versions
from cutline.db.tables.banks import banks as bank_table
from cutline.db.tables.exams import exams
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks
from cutline.services.values import Value
from cutline.services.work.run import Run


class DeleteBank(Value):
    bank_id: str


def delete_bank(run: Run, request: DeleteBank) -> DeleteBank:
    """The bank goes at once. What only it pointed at follows in short batches."""
    listing_id, calibration_ids = run.db.write(_remove, request.bank_id, run.stamp)

    def purge(conn: Connection, names: list[str]) -> None:
        found = calibration_items.c.calibration_id.in_(calibration_ids)
        conn.execute(calibration_items.delete().where(found, calibration_items.c.name.in_(names)))
        listed = bank_items.c.listing_id == listing_id, bank_items.c.name.in_(names)
        unlist = bank_items.delete().where(*listed).returning(bank_items.c.version_id)
        ids = conn.scalars(unlist).all()
        while ids:
            drop = item_versions.delete().where(item_versions.c.id.in_(ids))
            ids = list(filter(None, conn.scalars(drop.returning(item_versions.c.previous_id))))

    run.write_in_batches(purge, run.db.read(_names, listing_id))
    return request


def _remove(conn: Connection, bank_id: str, stamp: Stamp) -> tuple[str, list[str]]:
    bank = banks.lock(conn, bank_id)
    if title := conn.scalar(select(exams.c.title).where(exams.c.bank_id == bank_id).limit(1)):
        raise Conflict(
            f"The exam “{title}” was made from this bank, so its items must stay on record.",
            code="bank_in_use",
        )
    drop = calibrations.delete().where(calibrations.c.bank_id == bank_id)
    calibration_ids = list(conn.scalars(drop.returning(calibrations.c.id)))
    conn.execute(bank_table.delete().where(bank_table.c.id == bank_id))
    audit.record(conn, stamp, "bank.deleted", bank_id, bank.name)
    return bank.listing_id, calibration_ids


def _names(conn: Connection, listing_id: str) -> list[str]:
    return list(conn.scalars(select(bank_items.c.name).filter_by(listing_id=listing_id)))
