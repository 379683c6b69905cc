"""A terminal's websocket. Binary messages carry keys in and output out, and text ones carry JSON.

The page sends `size`, and `drawn` with its position in the output. It is sent `at` before output that starts
somewhere new, `problem`, and at last `ending`.
"""

import json
import socket
import threading
from contextlib import suppress

from flask import Blueprint
from flask_sock import Sock
from simple_websocket import ConnectionClosed, Server

from fusion.api import exchange
from fusion.errors import BadInput, NotFound
from fusion.store.database import db
from fusion.web.live import TRY_LATER
from fusion.workbench import terminals
from fusion.workbench.terminals import WINDOW, Screen, Terminal

MOST_SOCKETS = 16  # Each holds one of gunicorn's threads.
SECONDS_TO_SEND = 30

routes = Blueprint("terminal_socket", __name__)
_room = threading.Semaphore(MOST_SOCKETS)


def connect(ws: Server, terminal_id: str) -> None:
    db.close()  # This thread may now sit here for days.
    ws.sock.settimeout(SECONDS_TO_SEND)
    admitted = _room.acquire(blocking=False)
    with suppress(ConnectionClosed, OSError):
        try:
            if not admitted:
                raise BadInput(f"{MOST_SOCKETS} terminals are on show already. Close or hide one of those pages.")
            _relay(ws, terminals.sessions.find(terminal_id), exchange.number("from"))
        except NotFound:
            _tell(ws, ending="closed")
        except BadInput as error:
            _tell(ws, problem=str(error))
        finally:
            if admitted:
                _room.release()
        ws.close(TRY_LATER)
    with suppress(OSError):
        ws.sock.shutdown(socket.SHUT_RDWR)
    ws.thread.join(1)


Sock().route("/workbench/terminal/<terminal_id>/socket", bp=routes)(connect)


def _relay(ws: Server, terminal: Terminal, position: int) -> None:
    with terminal.watched(ws.event.set) as screen:
        screen.drawn = position
        _tell(ws, at=position, answered=terminal.drawn)
        while True:
            ws.event.clear()  # The library sets this event too, for a message and when the browser leaves.
            while ws.input_buffer:
                _obey(ws, terminal, screen, ws.input_buffer.pop(0))
            if not ws.connected:
                return
            ending = terminal.ending
            while position - screen.drawn < WINDOW:
                start, data = terminal.output.read(position, WINDOW)
                if start != position:  # What it has missed is no longer kept.
                    screen.drawn = start
                    _tell(ws, at=start, answered=terminal.drawn)
                position = start + len(data)
                if not data:
                    break
                ws.send(data)
            if ending and position == terminal.output.end:
                _tell(ws, ending=ending)
                return
            ws.event.wait(30)


def _obey(ws: Server, terminal: Terminal, screen: Screen, message: str | bytes) -> None:
    try:
        match message if isinstance(message, bytes) else json.loads(message):
            case bytes(keys):
                terminal.type(keys)
            case {"size": [int(columns), int(rows)]}:
                terminal.resize(columns, rows)
            case {"drawn": int(position)}:
                terminal.note_drawn(screen, max(position, screen.drawn))
            case _:
                raise ValueError
    except (ValueError, RecursionError):
        _tell(ws, problem="That message means nothing to a terminal.")
    except BadInput as error:
        _tell(ws, problem=str(error))


def _tell(ws: Server, **news: str | int) -> None:
    ws.send(json.dumps(news))
