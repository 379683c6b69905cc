import logging
import os
import socket

import psutil
import pytest

from fusion.operations import disk
from fusion.operations.diagnostics import Monitor
from tests.support import until


def test_the_figures_agree_with_the_process(database):
    monitor = Monitor(lambda: 3)
    before = monitor.vitals()
    with socket.socket():
        after = monitor.vitals()

    assert after.sockets == before.sockets + 1 <= after.open_files and after.live_pages == 3
    assert after.memory_bytes == pytest.approx(psutil.Process().memory_info().rss, rel=0.1)


def test_the_queue_is_counted_by_kind_and_state(board):
    board.add(dependencies=[board.add()])

    assert board.ok("GET", "/diagnostics")["queue"] == {"node": {"running": 0, "due": 1, "scheduled": 0, "blocked": 1}}


def test_a_line_is_logged_at_the_start_and_at_each_interval(database, caplog):
    with caplog.at_level(logging.INFO, "fusion"), Monitor(lambda: 2).running(every=0.01):
        until(lambda: len(caplog.messages) >= 3)

    assert all("pages=2" in line and "memory=" in line for line in caplog.messages)


def test_a_last_line_gives_the_uptime_and_the_queue_as_it_is_left(board, caplog):
    with caplog.at_level(logging.INFO, "fusion"), Monitor(lambda: 0).running():
        board.add(dependencies=[board.add()])

    _, last = caplog.messages
    assert last.startswith("Stopping: uptime=") and last.endswith("queue=running:0,due:1,scheduled:0,blocked:1")


def test_disk_use_does_not_follow_links_and_says_when_it_gave_up(board):
    (cache := board.project.folder / "cache").mkdir(parents=True)
    (cache / "big").write_bytes(os.urandom(2_000_000))
    board.worktree("FN-1").mkdir(parents=True)
    (board.worktree("FN-1") / "link").symlink_to(cache)
    (use,) = board.ok("GET", "/diagnostics/disk")

    assert use["worktreeBytes"] < 100_000 < 2_000_000 <= use["cacheBytes"] and use["complete"]
    assert "2.0 MB" in board.page("/diagnostics/disk") and not disk.by_project(patience=0)[0].cache.complete


def test_the_button_and_the_api_each_make_a_backup_that_the_page_lists(board):
    assert "No backups yet" in board.page("/diagnostics")
    assert board.call("POST", "/diagnostics/backups")[0] == 303
    made = board.ok("POST", "/backups")

    assert board.ok("GET", "/diagnostics")["backups"][0]["path"] == made["path"]
    assert board.page("/diagnostics").count("manual-") == 2
