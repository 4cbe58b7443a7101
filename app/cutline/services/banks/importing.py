"""Import a file as a new bank, or as a corrected copy of one."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from pydantic import Field
from sqlalchemy import Connection

from cutline.db.columns import new_id
from cutline.db.statements import insert_new
from cutline.db.tables.banks import bank_items
from cutline.db.tables.banks import banks as bank_table
from cutline.engine import Calibration
from cutline.errors import Conflict, InvalidInput
from cutline.formats.banks.read import BankFile, read_bank
from cutline.formats.banks.review_fields import ReviewFields
from cutline.formats.banks.table.read import known_headings
from cutline.formats.io.read_table import read_tables
from cutline.formats.parameters import parameter_cells
from cutline.formats.responses.read import read_responses
from cutline.items.content.html import media_in
from cutline.items.item import Item
from cutline.items.types.textless import TextlessItem
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, calibrations, item_versions, media, overview
from cutline.services.banks.banks import Bank, Listed
from cutline.services.banks.calibrations import NewCalibration
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.item_views import ItemLine, line_of
from cutline.services.banks.review import from_files
from cutline.services.values import Name, Value
from cutline.services.work import uploads
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted, listed

SAMPLE = 5
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


class ImportBank(JobRequest):
    job_kind = "ImportBank"

    upload_id: str
    name: Name | None = None
    bank_id: str | None = None
    mapping: dict[str, str] | None = None
    from_answers: bool = False  # the file holds marked answers, whose columns name the items
    preview: bool = False
    revision: int | None = None  # of the bank, as its preview found it


class SkippedItem(Value):
    where: str
    reason: str


class Changes(Value):
    new: list[str]
    changed: list[str] = Field(description="Each has a new version.")
    gone: list[str] = Field(description="Not in the file. New exams leave them out.")
    need_calibrating: list[str] = Field(
        description="Changed items whose key, options or marks differ."
    )
    drafts: list[str] = Field([], description="In the file, and awaiting approval afterwards.")
    approved: list[str] = Field([], description="Drafts that the file approves.")
    withdrawn: list[str] = Field([], description="Approved until now, and drafts in the file.")


class BankImported(Value):
    id: str | None = Field(description="The bank; null in the preview of a new one.")
    name: str
    item_count: int = Field(description="The usable items in the file.")
    skipped: list[SkippedItem] = Field(description="What was left out, with its place and reason.")
    warnings: list[str]
    calibration_id: str | None = Field(description="Null unless the file has new parameters.")
    has_parameters: bool
    revision: int | None = Field(
        None, description="In the preview of a corrected file: the state of the bank that it saw."
    )
    changes: Changes
    sample: list[ItemLine] = Field(description="The first few items, as they were read.")
    columns: dict[str, str] = Field(
        description="In the preview of a table: each heading, with a cell from under it."
    )


def import_bank(run: Run, request: ImportBank) -> BankImported:
    data, filename = run.db.read(uploads.content, request.upload_id)
    columns = _columns(data, filename, request.mapping) if request.preview else {}
    try:
        file = _read(data, filename, request)
    except InvalidInput as error:
        vars(error).update({"columns": columns} if columns else {})  # a mapping may mend it
        raise
    run.report(0.5)

    now = run.clock()
    if request.bank_id:
        bank = run.db.read(banks.get, request.bank_id)
        before = run.db.read(banks.listing, bank.id)
    else:
        # Known by its upload, so that confirming an import twice makes one bank.
        bank, before = Bank(request.upload_id, _name_for(filename), "", 0, now), {}
    revision = bank.revision if request.revision is None else request.revision
    bank = replace(bank, name=request.name or bank.name, revision=revision)
    after = _merged(bank, before, file, run.stamp)
    calibration_id = None if request.preview else _store(run, bank, before, after, file, filename)
    sample = [line_of(after[item.name]) for item in file.items[:SAMPLE]]
    if request.preview:  # the pictures that are keys; they are cleared if no import follows
        shown = {digest for line in sample for html in line.key_html for digest in media_in(html)}
        media.store(run, {digest: file.media[digest] for digest in shown & file.media.keys()})
    return BankImported(
        id=request.bank_id if request.preview else bank.id,
        name=bank.name,
        item_count=len(file.items),
        skipped=[SkippedItem(where=skip.where, reason=skip.reason) for skip in file.skipped],
        warnings=[*_marks_changed(before, after), *file.warnings],
        calibration_id=calibration_id,
        has_parameters=file.calibration is not None,
        revision=bank.revision if request.preview and request.bank_id else None,
        changes=_changes(before, after),
        sample=sample,
        columns=columns,
    )


def _read(data: bytes, filename: str, request: ImportBank) -> BankFile:
    if request.from_answers:
        found = read_responses(data, filename, blanks="not-given").responses
        worths = zip(found.items, found.outcomes, strict=True)
        return BankFile(
            [TextlessItem(name=n, marks=own[-1]) for n, own in worths], None, {}, [], []
        )
    file = read_bank(data, filename, request.mapping)
    if not file.items:
        causes = "".join(f" {skip.where}: {skip.reason}" for skip in file.skipped[:5])
        raise InvalidInput(f"{filename} holds no item that Cutline can use.{causes}")
    return file


def _columns(data: bytes, filename: str, mapping: dict[str, str] | None) -> dict[str, str]:
    examples: dict[str, str] = {}
    if filename.lower().endswith(_TABLES):
        with suppress(InvalidInput):  # reading it as a bank says what is wrong
            for table in read_tables(data, filename, known_headings(mapping or {}), []):
                for index, heading in enumerate(table.header):
                    cells = (row[index][:80] for _, row in table.rows if row[index])
                    examples.setdefault(heading, next(cells, ""))
    return {heading: cell for heading, cell in examples.items() if heading}


def _name_for(filename: str) -> str:
    return " ".join(PurePath(filename).stem.split()) or "Bank"


def _merged(
    bank: Bank, before: dict[str, Listed], file: BankFile, stamp: Stamp
) -> dict[str, Listed]:
    """In the file's order. An item that it lacks stays behind the one that it followed."""
    in_file = {item.name for item in file.items}
    missing: dict[str | None, dict[str, Listed]] = defaultdict(dict)
    leader = None
    for name, entry in before.items():
        if name in in_file:
            leader = name
        else:
            missing[leader][name] = (
                replace(entry, state="gone") if entry.state in banks.IN_THE_BANK else entry
            )
    after = missing[None]
    for item in file.items:
        said = file.reviews.get(item.name, ReviewFields())
        after[item.name] = from_files.merged(bank, before.get(item.name), item, said, stamp)
        after |= missing.get(item.name, {})
    return after


def _changes(before: dict[str, Listed], after: dict[str, Listed]) -> Changes:
    pairs = [(name, old, after[name]) for name, old in before.items()]
    back = {name for name, old, new in pairs if old.state == "gone" and new.state != "gone"}
    return Changes(
        new=[name for name in after if name not in before or name in back],
        changed=[name for name, old, new in pairs if old.newest.id != new.newest.id],
        gone=[name for name, old, new in pairs if old.state != "gone" and new.state == "gone"],
        need_calibrating=[
            name for name, old, new in pairs if old.newest.marking_id != new.newest.marking_id
        ],
        drafts=[n for n, new in after.items() if new.draft and new.state in banks.IN_THE_BANK],
        approved=[name for name, old, new in pairs if old.draft and not new.draft],
        withdrawn=[name for name, old, new in pairs if old.approved and not new.approved],
    )


def _marks_changed(before: dict[str, Listed], after: dict[str, Listed]) -> list[str]:
    """Said apart, since a file that has not changed may hold marks that an earlier import lost."""
    pairs = ((old.newest.item, after[name].newest.item) for name, old in before.items())
    names = [
        new.name for old, new in pairs if (old.marks, old.shares()) != (new.marks, new.shares())
    ]
    if not names:
        return []
    return [
        f"The marks or partial credit of {counted(len(names), 'item')} differ from the bank's "
        f"({listed(names)}). The file's are taken, in new versions, so new exams will count "
        "differently. Published exams keep their marks."
    ]


def _store(
    run: Run,
    bank: Bank,
    before: dict[str, Listed],
    after: dict[str, Listed],
    file: BankFile,
    filename: str,
) -> str | None:
    """Nothing points at these rows until `_make_visible`, so a crash before it changes no bank."""
    listing_id = new_id()
    known = {entry.newest.id for entry in before.values()}
    fresh = (entry.newest for entry in after.values() if entry.newest.id not in known)
    rows = (banks.listing_row(listing_id, n, entry) for n, entry in enumerate(after.values()))
    media.store(run, file.media)
    run.write_in_batches(item_versions.add_version_rows, map(item_versions.version_row, fresh))
    run.report(0.75)
    run.write_in_batches(banks.add_listing_rows, rows)

    calibration = None
    if file.calibration and not (before and _is_newest(run, bank.id, file.calibration)):
        versions = {item.name: _holding(after[item.name], item) for item in file.items}
        calibration = calibrations.new(run, file.calibration, versions, filename)
    calibration_id = run.write_once(_make_visible, bank, listing_id, calibration, run.stamp)
    from_files.keep_notes(run, bank.id, before, after, file.reviews)
    # A job that is run again after a crash finds its own listing in place, and must leave it.
    if run.db.read(banks.get, bank.id).listing_id == listing_id:
        run.write_in_batches(lambda conn, names: _unlist(conn, bank.listing_id, names), before)
    return calibration_id


def _holding(entry: Listed, item: Item) -> ItemVersion:
    return entry.version if entry.version.item == item else entry.newest


def _is_newest(run: Run, bank_id: str, imported: Calibration) -> bool:
    """Whether these are the bank's own parameters, back from an export.

    Stored anew they would lose their cuts, and would vouch for any key that was edited meanwhile.
    """
    newest_id = run.db.read(overview.detail, bank_id).calibration_id
    if newest_id is None:
        return False
    newest = run.db.read(calibrations.load, newest_id).calibration
    if newest.kind != imported.kind:
        return False

    def cells(calibration: Calibration) -> set[tuple[str, str, object]]:
        return {
            (item.item, column, round(value, 9) if isinstance(value, float) else value)
            for item in calibration.items
            for column, value in parameter_cells(calibration, item).items()
        }

    theirs, own = cells(imported), cells(newest)
    names = {item.item for item in imported.items}
    return theirs == {cell for cell in own if cell[0] in names}


def _make_visible(
    conn: Connection, bank: Bank, listing_id: str, calibration: NewCalibration | None, stamp: Stamp
) -> str | None:
    if not bank.listing_id:
        new = insert_new(conn, bank_table).values(vars(replace(bank, listing_id=listing_id)))
        if not conn.execute(new.returning(bank_table.c.id)).first():
            raise Conflict("This upload has been imported already.", code="already_imported")
    elif banks.lock(conn, bank.id).revision == bank.revision:
        change = bank_table.update().where(bank_table.c.id == bank.id)
        conn.execute(change.values(listing_id=listing_id, name=bank.name))
    else:
        raise Conflict(
            "The bank has changed since this file was compared with it, and importing the file "
            "could undo those changes. Preview it again.",
            code="bank_changed",
        )
    audit.record(conn, stamp, "bank.imported", bank.id, bank.name)
    return calibrations.add(conn, bank.id, calibration, stamp) if calibration else None


def _unlist(conn: Connection, listing_id: str, names: list[str]) -> None:
    rows = bank_items.c.listing_id == listing_id, bank_items.c.name.in_(names)
    conn.execute(bank_items.delete().where(*rows))
