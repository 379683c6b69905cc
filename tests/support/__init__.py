"""What the tests and the benchmark share. Only the model is scripted; everything else is the real thing."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

TOKEN = "test-token-0123456789abcdef"
IN_CI = bool(os.environ.get("CI"))
REAL_ENVIRONMENT = dict(os.environ)


def environment(folder):
    (folder / "home").mkdir(exist_ok=True)
    return {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{REAL_ENVIRONMENT['PATH']}",
        "LANG": "C.UTF-8",
        "HOME": str(folder / "home"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "FUSION_HOME": str(folder / "data"),
        "FUSION_TOKEN": TOKEN,
        "DDGS_PROXY": "none://",  # The keyless search cannot even start, so no test reaches the real web by mistake.
    }


def missing(what):
    """Skip for want of a program, except in CI, which must have them all."""
    (pytest.fail if IN_CI else pytest.skip)(what)


def until(check, seconds=30, every=0.01):
    started = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - started
        assert waited < seconds, "gave up waiting"
        time.sleep(max(every, min(waited / 20, 0.05)))  # Looking often would slow down what it waits for.
    return result


def processes_in(folder, name="sleep"):
    """Live processes of this name that work in the folder."""
    found = []
    for each in psutil.process_iter():
        with suppress(psutil.Error):
            if each.cwd().startswith(str(folder)) and each.name() == name:
                found.append(each)
    return found
