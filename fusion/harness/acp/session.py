"""One run of an agent's program, and the one session in it."""

import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from hashlib import sha256
from queue import Empty
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection
from pydantic import BaseModel, ValidationError

from fusion.errors import FusionError
from fusion.harness.acp import confinement, link, troubles
from fusion.harness.acp.link import Inbox, Message
from fusion.harness.acp.programs import Program
from fusion.harness.exhibits import Medium, Piece
from fusion.harness.failures import ProviderTrouble
from fusion.sandbox.process import Attached, Finished
from fusion.sandbox.shell import Shell
from fusion.text import counted, listed, one_line

LOOK_EVERY = 0.1
SECONDS_TO_LEAVE = 2.0  # In which it can still save its session.
LONGEST_RUN = 24 * 3600  # The job's own limit comes first.

Listener = Callable[[Message | None], None]
"""Gets each message, and None whenever there has been none for a moment."""

Shape = TypeVar("Shape", bound=BaseModel)


def ignore(message: Message | None) -> None:
    if message and message.method == link.PERMISSION:
        message.reply.set_result({"outcome": {"outcome": "cancelled"}})
    elif message:
        message.reply.set_exception(FusionError("No turn is under way."))


def _block(content: Piece | str) -> dict[str, Any]:
    if isinstance(content, str):
        return {"type": "text", "text": content}
    encoded = b64encode(content.data).decode()
    if content.media_type.startswith("image/"):
        return {"type": "image", "mimeType": content.media_type, "data": encoded}
    uri = f"attachment:{sha256(content.data).hexdigest()[:12]}"
    return {"type": "resource", "resource": {"uri": uri, "mimeType": content.media_type, "blob": encoded}}


class Session:
    def __init__(self, program: Program, shell: Shell, inbox: Inbox, patience: Callable[[], float]) -> None:
        """`patience` says how many seconds of silence are allowed just now."""
        self.program, self.shell, self.inbox, self.patience = program, shell, inbox, patience
        self.id = self.account = ""
        self.finished: Finished | None = None  # Once it has run, if it left by itself.
        self._process: Attached
        self._connection: Connection

    @contextmanager
    def running(self, seconds: float = LONGEST_RUN) -> Iterator[None]:
        with confinement.shell_for(self.program, self.shell).attach(self.program.command, seconds) as self._process:
            try:
                with link.connected(self._process, self.inbox) as self._connection:
                    ours = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {"session": {"tokenUsage": {}}}}
                    hello = self._request("initialize", ours)
                    self.can = self._read(schema.InitializeResponse, hello).agent_capabilities
                    yield
            finally:
                self._see_off()

    @property
    def takes_tools(self) -> bool:
        return bool(self.can and self.can.mcp_capabilities and self.can.mcp_capabilities.http)

    @property
    def takes(self) -> set[Medium]:
        can = (self.can and self.can.prompt_capabilities) or schema.PromptCapabilities()
        return {medium for medium, able in ((Medium.IMAGE, can.image), (Medium.PDF, can.embedded_context)) if able}

    def begin(self, servers: Sequence[dict[str, Any]]) -> None:
        opened = self._read(schema.NewSessionResponse, self._request("session/new", self._place(servers)))
        self.id = opened.session_id
        self._set_mode(opened.modes)

    def resume(self, session_id: str, servers: Sequence[dict[str, Any]]) -> None:
        """Raises Rejected if it cannot. What it replays is in the transcript already."""
        can_resume = self.can and self.can.session_capabilities and self.can.session_capabilities.resume
        if not can_resume and not (self.can and self.can.load_session):
            raise troubles.Rejected(f"{self.program.title} keeps no sessions.")
        method = "session/resume" if can_resume else "session/load"
        opened = self._request(method, {**self._place(servers), "sessionId": session_id})
        self.id = session_id
        self._set_mode(self._read(schema.LoadSessionResponse, opened).modes)

    def prompt(self, text: str, listen: Listener = ignore, more: Sequence[Piece | str] = ()) -> dict[str, Any]:
        """Returns when the turn ends."""
        while not self.inbox.empty():
            ignore(self.inbox.get())
        blocks = [_block(each) for each in (text, *more)]
        return self._request("session/prompt", {"sessionId": self.id, "prompt": blocks}, listen)

    def cancel(self) -> None:
        link.on_loop(self._connection.send_notification("session/cancel", {"sessionId": self.id}))

    def _place(self, servers: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {"cwd": str(self.shell.policy.worktree), "mcpServers": list(servers) if self.takes_tools else []}

    def _set_mode(self, modes: schema.SessionModeState | None) -> None:
        if not (mode := self.program.mode) or (modes and modes.current_mode_id == mode):
            return
        if modes and mode not in (offered := [each.id for each in modes.available_modes]):
            raise FusionError(f"{self.program.title} has no mode {mode}. Set one in acpAgents: {listed(offered, 10)}.")
        self._request("session/set_mode", {"sessionId": self.id, "modeId": mode})

    def _request(self, method: str, params: dict[str, Any], listen: Listener = ignore) -> dict[str, Any]:
        answer = link.on_loop(self._connection.send_request(method, params))
        answer.add_done_callback(lambda _: self.inbox.put(None))
        heard_at = time.monotonic()
        while not (answer.done() and self.inbox.empty()):
            self.shell.stop.check()
            try:
                message = self.inbox.get(timeout=LOOK_EVERY)
            except Empty:
                message = None
            if message and message.method == link.ACCOUNT:
                self._note_account(message)
            listen(message)
            if message:
                heard_at = time.monotonic()
            elif not answer.done() and time.monotonic() - heard_at > (limit := self.patience()):
                quiet = f"{self.program.title} sent nothing for {counted(int(limit), 'second')} (silenceTimeout)."
                raise ProviderTrouble(quiet, busy=False)
        try:
            return result if isinstance(result := answer.result(), dict) else {}
        except RequestError as error:
            raise troubles.explained(self.program, error) from error
        except ConnectionError as error:
            self._see_off()
            raise troubles.ended(self.program, self.finished) from error

    def _note_account(self, message: Message) -> None:
        with suppress(ValidationError):
            accounts = schema.AuthStatusUpdateNotification.model_validate(message.params).accounts or []
            self.account = one_line(", ".join(each.label for each in accounts if each.active is not False))

    def _see_off(self) -> None:
        if wait([self._process.finished], SECONDS_TO_LEAVE).done:
            self.shell.stop.check()
            self.finished = self._process.finished.result()

    def _read(self, shape: type[Shape], answer: dict[str, Any]) -> Shape:
        try:
            return shape.model_validate(answer)
        except ValidationError as error:
            wrong = ".".join(map(str, error.errors()[0]["loc"]))
            raise troubles.Rejected(f"{self.program.title} does not keep to ACP: see {wrong}. Update it.") from error
