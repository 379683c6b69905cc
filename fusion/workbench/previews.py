"""Previews: the dev server of a task or a project, behind a port of its own."""

import threading
import time

from fusion.errors import BadInput
from fusion.sandbox.shell import require_sandbox
from fusion.store import events, settings
from fusion.store.changes import Change, announce
from fusion.store.database import db
from fusion.text import one_line
from fusion.workbench.dev_servers import DevServer, State
from fusion.workbench.gateway import Gateway
from fusion.workbench.residents import Resident, Residents, audit
from fusion.workbench.spots import Spot

MOST_PREVIEWS = 8
IDLE_SECONDS = 30 * 60


class Preview(Resident):
    """Its address and key last through restarts, so that an open tab finds the new server."""

    def __init__(self, spot: Spot, host: str) -> None:
        super().__init__(spot)
        self._host, self._ended, self._changing = host, False, threading.Lock()

    def begin(self) -> None:
        command = _command(self.spot)
        self.gateway = Gateway(self._host, lambda: self.server.dial() if self.server.state is State.READY else None)
        self.gateway.timeout = 0.2
        self._serve(command)
        self._porter = threading.Thread(target=self._attend, name="preview", daemon=True)
        self._porter.start()

    def end(self) -> None:
        with self._changing:
            self._ended = True
            self.server.stop.request()

    def wait(self) -> None:
        self.server.thread.join()
        if threading.current_thread() is not self._porter:
            self._porter.join()

    def restart(self) -> None:
        command = _command(self.spot)
        with self._changing:
            if not self._ended:
                self.server.stop.request()
                self.server.thread.join()
                self._serve(command)

    def _serve(self, command: str) -> None:
        server = DevServer(self.spot, command)
        server.thread.start()
        self.server, self.gateway.used_at = server, time.monotonic()
        audit(self.spot, "started", f"Started preview {self.id} ({one_line(command, 300)}) on port {self.gateway.port}")

    def _attend(self) -> None:
        with self.gateway:
            while not self._ended and time.monotonic() - self.gateway.used_at < IDLE_SECONDS:
                self.gateway.handle_request()
        if not self._ended:
            with events.acting(actor="engine"):
                stop(self)
            db.close()


running = Residents[Preview]("preview", MOST_PREVIEWS)


def start(spot: Spot, host: str = "127.0.0.1") -> Preview:
    """The spot's preview, started if there is none or it has failed. Its port opens on the address `host`.

    It returns at once. `preview.server.settled` is set when the server is ready or has failed.
    """
    with running.lock:
        if not (preview := at(spot)):
            preview = running.admit(Preview(spot, host))
            announce(Change(spot.project.id, "preview", chatter=True))  # Only now is it listed.
            return preview
    if preview.server.state is State.FAILED:
        preview.restart()
    return preview


def at(spot: Spot) -> Preview | None:
    return next(iter(running.at(spot.folder)), None)


def stop(preview: Preview) -> None:
    running.evict([preview])


def change_keys() -> None:
    """Every browser must then open its previews from Fusion again."""
    for preview in running.every():
        preview.gateway.change_key()


def _command(spot: Spot) -> str:
    chosen = settings.of(spot.project)
    if not chosen.preview_command:
        raise BadInput("Say how to start the dev server first, in the setting previewCommand.", "NO_PREVIEW_COMMAND")
    if spot.task:
        require_sandbox(chosen.allow_unsandboxed)
    return chosen.preview_command
