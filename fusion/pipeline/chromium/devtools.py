"""The DevTools protocol, as Chromium speaks it on a pipe: JSON messages that each end in a NUL."""

import json
import socket
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from fusion.text import one_line

LARGEST_MESSAGE = 50_000_000
SECONDS_TO_ANSWER = 30.0

Message = dict[str, Any]


class Trouble(Exception):
    """The page did not do as it was asked. The browser still runs."""


class Ended(Exception):
    """The browser can no longer be spoken to. It has ended, by itself or with the server."""


class DevTools:
    def __init__(self, line: socket.socket) -> None:
        self._line, self._unread, self._numbers = line, bytearray(), count(1)
        self.listener: Callable[[Message], None] = lambda event: None

    def call(self, method: str, session: str = "", *, within: float = SECONDS_TO_ANSWER, **given: object) -> Message:
        number, deadline = self.send(method, session, **given), time.monotonic() + within
        while message := self._next(deadline):
            if message.get("id") == number:
                if "error" in message:
                    raise Trouble(f"The browser refused {method}: {one_line(str(message['error'].get('message')))}")
                return dict(message["result"])
        raise Trouble(f"The page did not answer within {within:.0f} s.")

    def send(self, method: str, session: str = "", **given: object) -> int:
        """Without waiting for the answer."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": given, **({"sessionId": session} if session else {})}
        self._line.settimeout(SECONDS_TO_ANSWER)
        try:
            self._line.sendall(json.dumps(message).encode() + b"\0")
        except OSError:
            raise Ended from None
        return number

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._next(deadline):
            pass

    def _next(self, deadline: float) -> Message | None:
        if (raw := self._read(deadline)) is None:
            return None
        message: Message = json.loads(raw.decode(errors="replace"))
        if "method" in message:
            self.listener(message)
        return message

    def _read(self, deadline: float) -> bytes | None:
        searched = 0
        while (end := self._unread.find(0, searched)) < 0:
            if (searched := len(self._unread)) > LARGEST_MESSAGE:
                raise Ended(f"It sent a message of over {LARGEST_MESSAGE // 10**6} MB, the limit.")
            if (left := deadline - time.monotonic()) <= 0:
                return None
            self._line.settimeout(left)
            try:
                chunk = self._line.recv(1 << 18)
            except TimeoutError:
                return None
            except OSError:
                chunk = b""
            if not chunk:
                raise Ended
            self._unread += chunk
        raw = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return raw
