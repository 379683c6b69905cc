"""One run of a project's dev server, from its set-up to its end."""

import logging
import os
import select
import socket
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from enum import StrEnum
from typing import BinaryIO, cast

from fusion.errors import FusionError
from fusion.pipeline import setup_inputs
from fusion.sandbox import escorts, process
from fusion.sandbox.shell import free_port
from fusion.stop import Stop, Stopped
from fusion.store import settings
from fusion.store.changes import Change, announce
from fusion.store.database import db
from fusion.tasks import standing
from fusion.tasks.models import find
from fusion.workbench import launching
from fusion.workbench.scrollback import Scrollback
from fusion.workbench.spots import Spot

LOG = 32_000
SECONDS_TO_LISTEN = 300

log = logging.getLogger(__name__)


class State(StrEnum):
    STARTING = "starting"
    READY = "ready"
    FAILED = "failed"


class DevServer:
    def __init__(self, spot: Spot, command: str) -> None:
        self.spot, self.command, self.log = spot, command, Scrollback(LOG)
        self.state, self.reason = State.STARTING, "Waiting for the server to listen."
        self.settled = threading.Event()
        self.stop = Stop()
        self._line, self._its_line = socket.socketpair()
        self._line.settimeout(10)
        self._asking = threading.Lock()
        self.thread = threading.Thread(target=self._live, name="dev server", daemon=True)

    def dial(self) -> socket.socket | None:
        """A new connection to the server, if it is listening."""
        with self._asking:
            return escorts.dial(self._line)

    def _live(self) -> None:
        try:
            with self._line, self._its_line:
                self._set_up()
                self._serve()
        except Stopped:
            self._become(State.FAILED, "It was stopped.")
        except (FusionError, OSError) as error:
            self._become(State.FAILED, str(error))
        except Exception:
            log.exception("The preview of %s failed", self.spot.folder)
            self._become(State.FAILED, "Something went wrong in Fusion. The server's log has the details.")
        finally:
            db.close()

    def _set_up(self) -> None:
        """The engine sets a worktree up for its agent and its tests. This makes up for changes since then."""
        chosen = settings.of(self.spot.project)
        if not self.spot.task or not chosen.setup_command:
            return
        worktree = self.spot.worktree
        while self._is_being_built():
            if worktree.noted("setup"):
                return
            self._become(State.STARTING, "Waiting for the task's set-up.")
            time.sleep(0.25)
            self.stop.check()
        inputs = setup_inputs.fingerprint(worktree, chosen)
        if inputs in (worktree.noted("setup"), worktree.noted("preview-setup")):
            return
        self._become(State.STARTING, f"Setting up: {chosen.setup_command}")
        before = set(worktree.listed("--others", "--directory"))
        done = launching.shell(self.spot, self.stop, network=True).run(chosen.setup_command, chosen.command_timeout)
        self.log.add(done.output.encode())
        if not self._is_being_built():  # Or some of the new files may be an agent's work.
            worktree.exclude(set(worktree.listed("--others", "--directory")) - before)
        if not done.ok:
            raise FusionError(f"The set-up command failed ({done.ending}).")
        worktree.note("preview-setup").write_bytes(inputs)

    def _is_being_built(self) -> bool:
        assert self.spot.task
        return standing.of(find(self.spot.task.id)).status is standing.Status.RUNNING

    def _serve(self) -> None:
        self._become(State.STARTING, "Waiting for the server to listen.")
        env = {"PORT": str(free_port()), **escorts.FOR_A_SERVER}
        # Never with the network, where its page could send the browser, and Fusion's cookie, to a port of its own.
        words = launching.script_words(self.spot, self.command)
        launch = launching.through("doorman", words, self.spot, env, network=False)
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb", 0) as output, os.fdopen(writer, "wb") as its_output, ThreadPoolExecutor(1) as pool:
            pipes = cast(list[BinaryIO], [self._its_line, its_output])
            running = pool.submit(launching.run, launch, self.spot, self.stop, pipes)
            in_time = self._follow(output, running)
        if not in_time:
            raise FusionError(f"Nothing listened within {SECONDS_TO_LISTEN} s. Have the server listen on $PORT.")
        done = running.result()
        self.log.add(done.output.encode())
        raise FusionError(f"The server ended ({done.ending}).")

    def _follow(self, output: BinaryIO, running: "Future[process.Finished]") -> bool:
        """Keep the log until the server ends. Returns False if it had to be ended for never listening."""
        waiting = select.poll()
        waiting.register(output, select.POLLIN)
        began = looked = time.monotonic()
        shown = self.log.end
        while (has_more := waiting.poll(200)) or not running.done():
            if has_more:
                if not (data := output.read(LOG)):
                    break
                self.log.add(data)
                time.sleep(0.01)  # A flood of output then costs the server little.
            if (now := time.monotonic()) - looked < (0.2 if self.state is State.STARTING else 1):
                continue
            looked = now
            if self.state is State.STARTING and (connection := self.dial()):
                connection.close()
                self._become(State.READY, "")
            elif self.state is State.STARTING and now - began > SECONDS_TO_LISTEN:
                self.stop.request()
                return False
            if shown != (shown := self.log.end):
                self._announce()
        return True

    def _become(self, state: State, reason: str) -> None:
        if (self.state, self.reason) != (state, reason):
            self.state, self.reason = state, reason
            self._announce()
        if state is not State.STARTING:
            self.settled.set()

    def _announce(self) -> None:
        announce(Change(self.spot.project.id, "preview", chatter=True))
