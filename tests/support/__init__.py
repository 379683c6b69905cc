"""What the tests and the benchmark share. Only the model is scripted; everything else is the real thing."""

import os
import sys
import time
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
    }


def missing(what):
    """Skip for want of a program, except in CI, which must have them all."""
    (pytest.fail if IN_CI else pytest.skip)(what)


def until(check, seconds=30, every=0.01):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result


def processes_in(folder, name="sleep"):
    """Live processes of this name that work in the folder."""
    found = psutil.process_iter(["name", "cwd"])
    return [each for each in found if each.info["name"] == name and str(each.info["cwd"]).startswith(str(folder))]
