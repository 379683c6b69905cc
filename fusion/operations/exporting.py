"""The whole board as one JSON document, with a row on each line."""

import json
import time
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from fusion.errors import FusionError
from fusion.store import backups, files, schema, tables
from fusion.tasks.documents import timestamp

FORMAT = "fusion-export"
PIECE = 64_000

_encode = json.JSONEncoder(ensure_ascii=False, default=lambda blob: b64encode(blob).decode()).encode


def pieces() -> Iterator[bytes]:
    """All of it is from one moment, however slowly it is read, and writers do not wait."""
    piece = bytearray()
    for text in _texts():
        piece += text.encode()
        if len(piece) >= PIECE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def write(path: Path) -> None:
    try:
        with files.drafting(path) as draft, draft.open("wb") as file:
            file.writelines(pieces())
    except OSError as error:
        raise FusionError(f"Cannot write {path}: {error.strerror}. Check the folder and its disk.") from error


def _texts() -> Iterator[str]:
    with backups.as_a_file() as board, files.read_only(board) as connection:
        connection.execute("BEGIN")
        head = {"format": FORMAT, "schema": schema.applied(connection), "exportedAt": timestamp(time.time())}
        yield _encode(head).removesuffix("}") + ', "tables": {'
        for position, (name, columns) in enumerate(tables.exported(connection).items()):
            yield f"{',' * bool(position)}\n{_encode(name)}: ["
            for count, row in enumerate(connection.execute(f'SELECT * FROM "{name}"')):
                yield f"{',' * bool(count)}\n{_encode(dict(zip(columns, row, strict=True)))}"
            yield "\n]"
        yield "\n}}\n"
