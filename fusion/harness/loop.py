"""The one event loop, in a thread of its own, on which models and other agents' programs are spoken to."""

import asyncio
import threading

_lock = threading.Lock()
_started: list[asyncio.AbstractEventLoop] = []


def shared_loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if not _started:
            _started.append(asyncio.new_event_loop())
            threading.Thread(target=_started[0].run_forever, name="models", daemon=True).start()
        return _started[0]
