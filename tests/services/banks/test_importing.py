from contextlib import suppress
from dataclasses import replace

import pytest

from cutline.errors import Conflict, InvalidInput
from cutline.formats.banks.read import read_bank
from cutline.services.banks import calibrations, items, overview
from cutline.services.banks.importing import ImportBank, import_bank
from cutline.services.banks.items import ItemFields, read_fields, written_fields
from cutline.services.work import jobs
from tests.support.databases import on_both_databases
from tests.support.exams import bank_csv


def test_every_row_is_imported_or_listed_with_its_place_and_reason(author):
    bank = author.new_bank(
        bank_csv(3, calibrated=False) + "\nQ4,No key?,1,2,3,4,,\nQ5,Odd?,1,2,3,4,Z,"
    )
    assert bank.item_count == 3
    assert [skip.where[:5] for skip in bank.skipped] == ["row 5", "row 6"]
    assert "names none of" in bank.skipped[1].reason


@on_both_databases
def test_a_corrected_file_makes_versions_of_the_changed_items_only(author, db):
    author.new_bank(bank_csv(5))
    author.retire("Q4")
    rows = bank_csv(6, calibrated=False).splitlines()
    rows[1] = rows[1].replace("What is", "Give")
    rows[2] = rows[2].replace(",C,", ",A,")
    del rows[3]
    assert dict(author.correct("\n".join(rows)).changes) == {
        "new": ["Q6"],
        "changed": ["Q1", "Q2"],
        "gone": ["Q3"],
        "need_calibrating": ["Q2"],
        "drafts": [],
        "approved": [],
        "withdrawn": [],
    }
    assert author.listing() == [
        ("Q1", 2, "active"),
        ("Q2", 2, "active"),
        ("Q3", 1, "gone"),
        ("Q4", 1, "retired"),
        ("Q5", 1, "active"),
        ("Q6", 1, "active"),
    ]
    bank = db.read(overview.detail, author.bank_id)
    assert (bank.item_count, bank.calibrated) == (4, 2)
    copy = author.new_bank(author.export(calibration_id=bank.calibration_id))
    calibrated = db.read(calibrations.load, copy.calibration_id).calibration.items
    assert [each.item for each in calibrated] == ["Q1", "Q5"]


@pytest.mark.parametrize("retired", ["Q1", "Q3"])
def test_uploading_a_banks_own_export_changes_nothing(author, db, retired):
    calibration_id = author.new_bank(bank_csv(5)).calibration_id
    author.retire(retired)
    before = author.listing()
    author.correct(author.export(calibration_id=calibration_id))
    assert author.listing() == before
    assert db.read(overview.detail, author.bank_id).calibration_id == calibration_id


def test_exported_parameters_do_not_vouch_for_a_key_edited_beside_them(author, db):
    calibration_id = author.new_bank(bank_csv(3)).calibration_id
    exported = author.export(calibration_id=calibration_id)
    author.correct(exported.replace(",5,C,", ",5,A,").replace(",4,C,", ",4,A,"))
    assert db.read(overview.detail, author.bank_id).calibrated == 2
    assert author.correct(exported.replace("0.32", "0.4")).calibration_id


def test_an_old_preview_cannot_overwrite_an_edit_made_since(author):
    author.new_bank(bank_csv(2))
    seen = author.correct(bank_csv(3), preview=True).revision
    author.edit("Q1", answer="A")
    with pytest.raises(Conflict, match="has changed"):
        author.correct(bank_csv(3), revision=seen)
    assert author.listing() == [("Q1", 2, "active"), ("Q2", 1, "active")]
    author.correct(bank_csv(3), revision=author.correct(bank_csv(3), preview=True).revision)
    assert len(author.listing()) == 3


def test_an_import_that_is_run_again_after_a_crash_keeps_the_banks_items(author, db):
    author.new_bank(bank_csv(2))
    request = ImportBank(upload_id=author.upload(bank_csv(3)), bank_id=author.bank_id)
    run = replace(author.run, job_id=db.write(jobs.submit, request, author.run.stamp))
    for _ in range(2):
        import_bank(run, request)
    assert len(author.listing()) == 3


@on_both_databases
def test_an_edit_keeps_the_history_and_never_overwrites_an_unseen_one(author, db):
    author.new_bank(bank_csv(2, calibrated=False))

    def add(**more):
        item = read_fields(ItemFields(question="a < b?", options=["Yes", "No"], answer="A", **more))
        return db.write(items.add, author.bank_id, item, author.run.stamp)

    assert add().item == "Q3"
    with pytest.raises(Conflict, match="already"):
        add(item="Q1")
    assert author.edit("Q3").version == 1
    author.edit("Q3", topic="Order")
    with pytest.raises(Conflict, match="in the meantime"):
        author.edit("Q3", replaces=1, answer="B")
    history = author.edit("Q3", replaces=2, answer="B").versions
    assert [(each.fields.answer, each.marking_changed) for each in history] == [
        ("B", True),
        ("A", False),
        ("A", False),
    ]
    for bad in ({"answer": ""}, {"answer": "E"}, {"item": "Q9"}, {"difficulty": "tricky"}):
        with pytest.raises(InvalidInput):
            author.edit("Q3", **bad)


def test_no_imported_item_changes_by_passing_through_the_editor(shared):
    paths = [path for path in shared.glob("banks/*/*") if path.stat().st_size < 300_000]
    found = []
    for path in paths:
        with suppress(InvalidInput):
            found += read_bank(path.read_bytes(), path.name).items
    assert len(found) > 80
    assert [read_fields(written_fields(item)) for item in found] == found


def test_a_file_that_brings_marks_to_a_bank_without_them_says_so(author):
    author.new_bank("item,question,A,B,answer\nQ1,One?,a,b,A\nQ2,Two?,a,b,B\nQ3,Three?,a,b,B\n")
    corrected = author.correct(
        "item,question,A,B,answer,marks,partial_credit\n"
        "Q1,One?,a,b,A,2,\nQ2,Two?,a,b,B,,A = 50%\nQ3,Three?,a,b,B,1,\n"
    )
    assert corrected.changes.changed == corrected.changes.need_calibrating == ["Q1", "Q2"]
    assert "marks or partial credit of 2 items differ" in corrected.warnings[0]
