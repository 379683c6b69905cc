import os
import pty
import re
import select
import signal
import subprocess
import termios
from contextlib import contextmanager

from click.testing import CliRunner

from fusion.cli import main
from fusion.store.database import transaction
from fusion.tasks.models import Task
from tests.support import until
from tests.support.model import writes

TRAP = "[red]x[/] \x1b]0;owned\x07\x1b[2J\x9b2J"


class Terminal:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, (30, 150))
        self.modes, self.output = termios.tcgetattr(self.theirs), b""
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.process = subprocess.Popen(["fusion", "watch"], env={**os.environ, "TERM": "xterm"}, **ends)

    @property
    def screen(self):
        while select.select([self.ours], [], [], 0)[0]:
            self.output += os.read(self.ours, 65536)
        rows = dict(re.findall(r"\x1b\[(\d+)H\x1b\[2K(.*?)(?=\x1b\[\d+H|$)", self.output.decode(errors="replace")))
        return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(rows.values()))

    def press(self, keys, expected):
        os.write(self.ours, keys.encode())
        until(lambda: expected in self.screen)

    def is_given_back(self):
        until(lambda: self.screen and self.process.poll() is not None)
        return self.screen and self.output.endswith(b"\x1b[?1049l") and termios.tcgetattr(self.theirs) == self.modes


@contextmanager
def watching():
    terminal = Terminal()
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)
        os.close(terminal.theirs)


def test_a_task_is_followed_and_steered_from_the_terminal(board):
    board.set(requirePlanApproval=True)
    with watching() as terminal:
        terminal.press("", "No tasks yet")
        board.settle(task := board.add(writes("work.txt"), TRAP))
        with transaction():
            Task.update(title=TRAP).execute()
        terminal.press("", "FN-1 ◆ Needs you")
        terminal.press("\x1b[200~a\x1b[201~r", "FN-1 has nothing to retry.")
        terminal.press("\r", "1. Make the change")
        terminal.press("a", "Approved the plan of FN-1.")
        terminal.press("p", "‖ Paused")
        terminal.press("p\t", "following")
        assert board.settle(task)["status"] == "done"
        terminal.press("", "▸ task_done")
        terminal.press("\x1b", "▌ FN-1 ✓ Landed")
        assert "[red]x[/]" in terminal.screen and not re.search(rb"\x1b\]|\x07|\[2J|\xc2\x9b", terminal.output)

        for _ in range(21):
            board.add()
        terminal.press("", "Triage 21")
        terminal.press("h\x1b[Dhh", "Triage 1 of 21")
        terminal.press("G", "Triage 21 of 21")
        termios.tcsetwinsize(terminal.theirs, (30, 30))
        terminal.process.send_signal(signal.SIGWINCH)
        until(lambda: max(map(len, terminal.screen.split("\n"))) <= 30)
        terminal.press("?", "Pause or resume")
        terminal.press("?q", "")
        assert terminal.is_given_back() and terminal.process.returncode == 0


def test_the_terminal_is_given_back_after_a_signal_and_a_pipe_is_refused(database, repo):
    assert CliRunner().invoke(main, ["project", "add", str(repo.path)]).exit_code == 0
    with watching() as terminal:
        terminal.press("", "No server")
        terminal.process.terminate()
        assert terminal.is_given_back()

    refused = CliRunner().invoke(main, ["watch"])
    assert refused.exit_code == 1 and "needs a terminal" in refused.output
