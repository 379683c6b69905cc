"""The profile that macOS would be given. These tests read it; they do not show that macOS obeys it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from fusion.sandbox import seatbelt


@pytest.fixture
def launch(policy, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def make(**settings):
        made = policy(**settings)
        return seatbelt.launch(replace(made, env={**made.env, "PORT": "4321"}), [b"/bin/sh", b"-c", b":"])

    return make


def allowed(launch, path):
    """By the last line that covers the path."""
    parameters = dict(word[2:].split("=", 1) for word in launch.command[3:-4])
    lines = re.findall(r'^\((allow|deny) (file.*) \(subpath \(param "(\w+)"\)\)\)$', launch.command[2], re.MULTILINE)
    verdicts = {}
    for verdict, operations, name in lines:
        if Path(path).is_relative_to(parameters[name]):
            verdicts |= dict.fromkeys(re.findall("read|write", operations), verdict)
    return {operation for operation, verdict in verdicts.items() if verdict == "allow"}


def test_the_profile_gives_each_path_what_the_policy_does(launch, policy, private, repo):
    made, worktree = launch(), policy().worktree
    expected = {
        **{path: set() for path in (*private, repo.path / ".git/config", worktree.parent / "fn-2", "/tmp/other")},
        **{path: {"read"} for path in ("/usr/bin/env", repo.path / ".git/hooks/x", worktree / ".git")},
        **{path: {"read", "write"} for path in (worktree / "a", made.env["TMPDIR"], made.env["HOME"])},
    }

    assert "(deny default)" in made.command[2] and {path: allowed(made, path) for path in expected} == expected


def test_no_path_is_part_of_the_profiles_text(launch, tmp_path):
    odd = tmp_path / 'é "))\n(allow default) \\'
    odd.mkdir()
    made = launch(readable_paths=(str(odd),))
    code = re.sub(";.*", "", made.command[2])

    assert "allow default" not in code and str(tmp_path) not in code and code.count("(") == code.count(")")
    assert allowed(made, odd) == {"read"} and made.command[-4:] == ["--", b"/bin/sh", b"-c", b":"]


@pytest.mark.parametrize(("network", "address"), [(False, "localhost:4321"), (True, "*:*")])
def test_with_the_network_off_only_its_own_port_is_open(launch, network, address):
    assert re.findall(r'(?:local|remote) ip "(.*?)"', launch(network=network).command[2]) == [address] * 2
