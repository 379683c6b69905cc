"""What every test would otherwise make anew, made once in each process."""

from jinja2 import BytecodeCache

from fusion.store import files
from fusion.store.database import db, open_database
from fusion.store.home import home

_migrated = []


class _CompiledPages(BytecodeCache):
    def __init__(self):
        self.known = {}

    def load_bytecode(self, bucket):
        bucket.code = self.known.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self.known[bucket.key, bucket.checksum] = bucket.code


COMPILED_PAGES = _CompiledPages()


def open_new_database():
    path = files.database_path()
    if _migrated and not path.exists():
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(_migrated[0])
    is_first = not path.exists()
    open_database()
    if is_first:
        db.close()  # Which empties the log into the file.
        _migrated.append(path.read_bytes())
