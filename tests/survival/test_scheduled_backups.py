import errno
import shutil
from datetime import UTC, datetime, timedelta
from functools import cache
from types import SimpleNamespace

import pytest

from cutline.cli.operating import backup as command
from cutline.cli.operating import backup_files
from cutline.cli.operating.backup_files import save_file, save_next
from cutline.db import schema
from cutline.db.database import connect
from cutline.errors import CutlineError, Unavailable
from cutline.services.work import backups
from tests.support.databases import on_both_databases
from tests.support.exams import fixed_exam, sit, start
from tests.support.processes import new_key
from tests.support.site import running_site
from tests.support.tools import free_port

MONDAY, DAY = datetime(2027, 3, 1, 2, tzinfo=UTC), timedelta(days=1)
tables_at = cache(schema.tables_at)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("cutline.db.backup.tables_at", tables_at)
    return tmp_path / "backups"


def days(folder):
    return sorted(int(file.name[16:18]) for file in folder.glob("cutline-2027-03-??T??????Z.zip"))


def last_made(db):
    return db.read(backups.status, 8, MONDAY).last_made_at


def test_only_this_database_s_own_older_backups_are_deleted(
    db, database_url, folder, sqlite_template, tmp_path
):
    new_key(database_url)
    save_next(db, folder, 2, MONDAY)
    (first,) = folder.iterdir()
    shutil.copy(first, folder / "cutline-2026-01-01T020000Z.zip")
    (folder / "cutline-2026-01-02T020000Z.zip").write_text("notes")
    save_file(db, folder / "cutline-2026-01-03T020000Z.zip", datetime(2026, 1, 3, 2, tzinfo=UTC))
    for day in (1, 2, 3):
        save_next(db, folder, 2, MONDAY + day * DAY)
    assert (days(folder), len(list(folder.glob("*-2026-*")))) == ([3, 4], 3)

    replacement = f"sqlite:///{shutil.copy(sqlite_template, tmp_path / 'new.db')}"
    with connect(replacement) as new:
        with pytest.raises(CutlineError, match="never been used"):
            save_next(new, folder, 1, MONDAY + 4 * DAY)
        new_key(replacement)
        for day in (4, 5):
            save_next(new, folder, 1, MONDAY + day * DAY)
    assert days(folder) == [3, 4, 6]


@pytest.mark.parametrize("known_beforehand", [True, False])
def test_a_full_disk_costs_no_backup(db, database_url, folder, monkeypatch, known_beforehand):
    def fill(conn, file, *_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    new_key(database_url)
    save_next(db, folder, 1, MONDAY)
    if known_beforehand:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    else:
        monkeypatch.setattr(backup_files, "write_backup", fill)
    with pytest.raises(CutlineError, match="no room" if known_beforehand else "No space"):
        save_next(db, folder, 1, MONDAY + DAY)
    assert (days(folder), len(list(folder.iterdir())), last_made(db)) == ([1], 1, MONDAY)


def test_the_schedule_neither_skips_nor_floods_however_often_it_starts(
    database_url, folder, monkeypatch
):
    def look(hours, url=database_url):
        monkeypatch.setattr(command, "utc_now", lambda: MONDAY + timedelta(hours=hours))
        return command.save_if_due(url, folder, 9, DAY)

    look(0)
    assert days(folder) == []
    new_key(database_url)
    for hours in (0.1, 0.2, 21.9, 22.1, 23, 100):
        assert look(hours) == command.LOOK_SECONDS
    assert look(120, f"postgresql://nobody@127.0.0.1:{free_port()}/down") == command.RETRY_SECONDS
    assert days(folder) == [1, 2, 5]
    look(121)
    look(24 * 25)  # the clock is wrong for a while
    look(145)
    assert days(folder) == [1, 2, 5, 6, 7, 26]


def test_a_database_that_cannot_record_a_backup_is_saved_all_the_same(db, tmp_path, monkeypatch):
    def refuse(*_):
        raise Unavailable("It is read-only.")

    with connect(f"sqlite:///{tmp_path}/old.db") as old:
        old.write(schema.migrate, "0001")
        save_file(old, tmp_path / "old.zip", MONDAY)
        assert old.read(schema.current_revision) == "0001"
    monkeypatch.setattr(backups, "record", refuse)
    save_file(db, tmp_path / "read-only.zip", MONDAY)
    assert len(list(tmp_path.glob("*.zip"))) == 2


@on_both_databases
def test_a_restored_database_knows_its_backup_and_carries_on_the_series(
    db, database_url, folder, tmp_path
):
    new_key(database_url)
    for day in range(3):
        save_next(db, folder, 3, MONDAY + day * DAY)
    second = sorted(folder.iterdir())[1]
    with connect(f"sqlite:///{tmp_path}/new.db") as new, second.open("rb") as file:
        new.write(backups.restore, file)
        assert (last_made(db), last_made(new)) == (MONDAY + 2 * DAY, MONDAY + DAY)
        save_next(new, folder, 3, MONDAY + 3 * DAY)
    assert days(folder) == [2, 3, 4]


def test_administrators_are_warned_once_there_is_something_to_lose(
    database_url, folder, cutline, monkeypatch
):
    def warned():
        overdue = api.get("/backup-status").json()["overdue"]
        assert f"cutline_backup_overdue {overdue:d}.0" in api.get(f"{site.url}/metrics").text
        assert ("cutline backup FOLDER" in site.staff().get("/console").text) == overdue
        return overdue

    monkeypatch.setenv("CUTLINE_DATABASE_URL", database_url)
    with running_site(database_url) as site:
        api = site.api()
        assert not site.db.read(backups.status, 8, site.clock() + 99 * DAY).overdue
        exam = fixed_exam(api)
        assert site.db.read(backups.status, 8, site.clock() + 9 * DAY).overdue
        sit(api, start(api, exam))
        assert not warned()
        assert not site.db.read(backups.status, 8, site.clock() + 7 * DAY).overdue
        assert "attempts: 1" in cutline("backup", folder, "--keep", 2).stderr
        site.clock.advance(days=7, hours=1)
        assert not warned()
        site.clock.advance(days=1)
        assert warned()
        assert "cutline backup" not in site.staff("author").get("/console").text
        assert not site.db.read(backups.status, 0, site.clock()).overdue
