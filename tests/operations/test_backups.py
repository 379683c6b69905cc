import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from fusion.engine import schedules
from fusion.engine.jobs import Job
from fusion.engine.schedules import Schedule
from fusion.errors import FusionError
from fusion.operations import backing_up
from fusion.store import backups, events, files, schema
from fusion.store.backups import Reason
from fusion.store.database import db, open_database, transaction
from fusion.store.home import home

DAY = backing_up.DAY


def ask(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchone()[0]


def old_backup(reason, days):
    files.backup_folder().mkdir(exist_ok=True)
    path = files.backup_folder() / backups.name(reason, time.time() - days * DAY)
    path.write_text("old")
    return path


def test_a_backup_taken_during_writes_holds_only_whole_transactions(database):
    ended = threading.Event()

    def write():
        while not ended.is_set():
            with transaction():
                for _ in range(7):
                    events.record("filler", "x" * 2000, None)
        db.close()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        counts = []
        while len(set(counts)) < 4:
            counts.append(ask(backups.make(Reason.MANUAL).path, "SELECT COUNT(*) FROM event"))
    finally:
        ended.set()
        writer.join()

    assert {count % 7 for count in counts} == {0}


def test_a_backup_is_one_private_file_in_the_data_folder_or_where_it_is_told(fusion, tmp_path):
    (tmp_path / "usb").mkdir()
    made = [Path(fusion("backup", *to, "--json")["path"]) for to in ([], ["usb"], ["usb/my board?.db"])]

    assert {path.stat().st_mode & 0o777 for path in made} == {0o600}
    assert set((tmp_path / "usb").iterdir()) == set(made[1:]) and list(files.backup_folder().iterdir()) == made[:1]
    assert [each["path"] for each in fusion("backup", "--list", "--json")] == [str(made[0])]


@pytest.mark.parametrize("command", ["backup", "export"])
def test_a_place_that_cannot_take_the_file_gets_a_sentence(fusion, command):
    assert "will not write over" in fusion(command, home() / "fusion.db", status=1)
    assert "No such file or directory" in fusion(command, "nowhere/board", status=1)


def test_a_migration_is_preceded_by_a_backup_of_the_old_schema(database, upgrade):
    assert backups.every() == []
    before = schema.known()
    upgrade()
    open_database()
    open_database()

    (backup,) = backups.every()
    assert backup.reason is Reason.MIGRATION and db.table_exists("later")
    assert ask(backup.path, "SELECT MAX(name) FROM schema_migration") == before[-1]


def test_without_its_backup_a_migration_does_not_run(database, upgrade):
    files.backup_folder().write_text("in the way")
    upgrade()

    with pytest.raises(FusionError, match="Cannot write"):
        open_database()
    assert not db.table_exists("later")


def sleep_through(board, days):
    schedules.follow_settings()
    Schedule.update(due_at=Schedule.due_at - days * DAY).execute()
    board.settle(later=days * DAY)


def test_a_minute_after_a_long_sleep_one_daily_backup_is_made_and_only_older_dailies_go(board):
    board.set(backupsKept=2, backupSchedule=f"0 {(time.localtime().tm_hour + 12) % 24} * * *")
    dailies = [old_backup(Reason.DAILY, days) for days in (9, 10, 11)]
    others = [old_backup(Reason.MANUAL, 99), files.backup_folder() / "daily-mine.db"]
    others[1].touch()
    sleep_through(board, 8)
    assert len(backups.every()) == 4
    board.settle(later=backing_up.AFTER_START)

    assert set(files.backup_folder().iterdir()) == {backups.every()[0].path, dailies[0], *others}
    assert len(events.about(backing_up.BACKUP)) == 1 and [job.kind for job in Job.select()] == ["schedule"]


def test_either_setting_turns_the_daily_backup_off_and_on_again(board):
    board.set(backupSchedule="")
    assert Job.select().count() == 0 and "backup is off" in board.page("/diagnostics")
    board.set(backupSchedule=None, backupsKept=0)
    sleep_through(board, 2)
    board.settle(later=backing_up.AFTER_START)
    assert backups.every() == [] and board.ok("GET", "/routines/built-in") == []
    board.set(backupsKept=1)
    board.settle(later=DAY + backing_up.HOUR)

    assert [each.reason for each in backups.every()] == [Reason.DAILY]
    assert [each["inWords"] for each in board.ok("GET", "/routines/built-in")] == ["At 03:00 every day"]


def test_a_failed_daily_backup_shows_until_the_next_try_works(board, fusion):
    files.backup_folder().write_text("in the way")
    board.set(backupSchedule="@yearly")
    board.settle(later=366 * DAY)
    assert "daily backup failed" in board.page("/diagnostics") and "daily backup failed" in fusion("doctor", status=1)
    files.backup_folder().unlink()
    board.settle(later=backing_up.HOUR)

    assert board.ok("GET", "/diagnostics")["backupFailure"] is None and len(backups.every()) == 1
