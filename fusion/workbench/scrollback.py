"""The end of a stream of bytes, addressed by position in the whole stream."""

import threading

from fusion.text import printable


class Scrollback:
    def __init__(self, size: int) -> None:
        self._size, self._kept, self._lock = size, bytearray(), threading.Lock()
        self.end = 0

    def add(self, data: bytes) -> None:
        with self._lock:
            self._kept += data
            self.end += len(data)
            del self._kept[: -self._size]

    def read(self, position: int, most: int) -> tuple[int, bytes]:
        """Also says where the bytes begin. If `position` is not kept, that is the oldest whole line."""
        with self._lock:
            start = self.end - len(self._kept)
            if not start <= position <= self.end:
                position = start and start + self._kept.find(b"\n", 0, 4096) + 1
            return position, bytes(self._kept[position - start : position - start + most])

    def text(self, most: int = 32_000) -> str:
        """The last bytes, as plain text."""
        with self._lock:
            return printable(self._kept[-most:].decode(errors="replace"))
