"""Plain files, with a full-text index."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from fusion.memory import names
from fusion.memory.backends import folder, index
from fusion.memory.backends.protocol import Changed, OverQuota, ReadOnly, Root
from fusion.memory.passages import Passage
from fusion.repo.git import Git

QUOTA = 500_000  # Bytes in one file.


class Files:
    writable = True

    def __init__(self, root: Root) -> None:
        self.root = root

    def names(self) -> list[str]:
        return list(self._stamps())

    def read(self, name: str) -> str:
        with folder.opened(self.root) as found:
            return _decoded(found.read(name)) if found else ""

    def write(self, name: str, text: str, was: str) -> None:
        require_room(name, text)
        with folder.opened(self.root, making=True) as found:
            assert found
            found.hide_from_git()
            if _decoded(old := found.read(name)) != was:
                raise Changed(name)
            if Git(self.root.path).attempt("check-ignore", "--quiet", "--", name, timeout=30).status == 1:
                raise ReadOnly(f"Git tracks {name}, or does not ignore it, so Fusion only reads it. Change it by hand.")
            if old.decode(errors="ignore").encode() != old:
                raise ReadOnly(f"{name} is not UTF-8, so Fusion only reads it. Save it as UTF-8.")
            data = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
            if not found.replace(name, BOM_UTF8 * old.startswith(BOM_UTF8) + data, old):
                raise Changed(name)

    def search(self, words: list[str], limit: int) -> list[Passage]:
        stamps = self._stamps()
        if not (searched := {name: stamps[name] for name in names.recalled(stamps)}):
            return []
        return index.search(self.root.cache, searched, self.read, words, limit, self._shortlist(searched, words))

    def _shortlist(self, stamps: dict[str, str], words: list[str]) -> list[str] | None:
        """The files to take passages from, if not all."""
        return None

    def _stamps(self) -> dict[str, str]:
        with folder.opened(self.root) as found:
            return found.stamps() if found else {}


def require_room(name: str, text: str) -> None:
    if (size := len(text.encode())) > QUOTA:
        raise OverQuota(f"{name} may have {QUOTA:,} bytes, and this would give it {size:,}. Shorten or compact it.")


def _decoded(data: bytes) -> str:
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
