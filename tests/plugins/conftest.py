from textwrap import dedent

import pytest

from fusion.plugins import host


@pytest.fixture
def board(board):
    with host.serving():
        yield board


@pytest.fixture
def write(tmp_path):
    """Writes a plugin's folder, and returns it. `toml` is the rest of the manifest."""

    def write(code="", name="probe", toml="", version="1", files=None):
        manifest = f'id = "{name}"\nname = "{name.capitalize()}"\nversion = "{version}"\n{dedent(toml)}'
        every = {"plugin.toml": manifest, "plugin.py": f"from fusion import sdk\n{dedent(code)}", **(files or {})}
        for path, text in every.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def install(board, write):
    return lambda *given, **named: board.ok("POST", "/plugins", {"source": str(write(*given, **named))})
