"""Plain files, of which the `qmd` program chooses those that bear on a search."""

import fcntl
import json
import os
import shutil

from fusion.memory.backends.files import Files
from fusion.memory.backends.protocol import Unavailable
from fusion.sandbox import process
from fusion.stop import Stop
from fusion.text import one_line

TIMEOUT = 60
MOST_FILES = 20

_COLLECTION = "qmd://memory/"


class Qmd(Files):
    def _shortlist(self, stamps: dict[str, str], words: list[str]) -> list[str]:
        self._update(json.dumps(stamps))
        # `search` wants every word in one file. These lines are alternatives, and without reranking need no model.
        query = "\n".join(f"lex: {word}" for word in words)
        reply = self._run("query", "--format", "json", "--no-rerank", "-n", str(MOST_FILES), query)
        try:
            return [each["file"].removeprefix(_COLLECTION) for each in json.loads(reply)]
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Unavailable("qmd did not answer with a list of files. Install version 2.8 or newer.") from None

    def _update(self, state: str) -> None:
        self.root.cache.mkdir(parents=True, exist_ok=True)
        with (self.root.cache / "qmd.state").open("a+") as indexed:
            fcntl.flock(indexed, fcntl.LOCK_EX)
            indexed.seek(0)
            if indexed.read() != state:
                collection = {"path": str(self.root.path), "pattern": "*.md"}
                (self.root.cache / "index.yml").write_text(json.dumps({"collections": {"memory": collection}}))
                self._run("update")
                indexed.truncate(0)
                indexed.write(state)

    def _run(self, *words: str) -> bytes:
        """With a configuration and an index of its own. `--index` keeps it from looking for others in folders above."""
        if not (program := shutil.which("qmd")):
            raise Unavailable("qmd is not on the server's PATH. Install it, or set memoryBackend to file.")
        cache = self.root.cache
        own = {"HOME": cache, "QMD_CONFIG_DIR": cache, "INDEX_PATH": cache / "qmd.sqlite", "PATH": os.environ["PATH"]}
        launch = process.Launch([program, "--index", "index", *words], {name: str(each) for name, each in own.items()})
        with process.attach(launch, folder=cache, timeout=TIMEOUT, stop=Stop()) as running:
            output, ended = running.stdout.read(), running.finished.result()
        if not ended.ok:
            last_words = one_line(ended.output.strip().rpartition("\n")[2], 300)
            raise Unavailable(f"qmd {words[0]} failed ({ended.ending}). {last_words}".strip())
        return output
