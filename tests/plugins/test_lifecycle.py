import json
import os
import random
import subprocess
import sys

import pytest

from fusion.plugins import host, models, running
from fusion.plugins.models import Plugin
from fusion.store import events
from fusion.store.home import home
from fusion.tasks import configuration
from tests.support import until
from tests.support.repo import Repo

SAYS = """
@sdk.route("GET", "/status")
def status():
    return {said!r}
"""
LOGS_ITS_LIFE = """
from pathlib import Path

def note(word):
    with Path({log!r}).open("a") as log:
        print(word, {name!r}, file=log)

@sdk.hook
def on_load():
    note("load")
    assert not {fails}, "no port"

@sdk.hook
def on_unload():
    note("unload")
"""


def state(board, name="probe"):
    return board.ok("GET", f"/plugins/{name}")


def test_a_plugin_is_installed_switched_reloaded_and_removed_with_an_event_for_each(board, install, write):
    assert install(SAYS.format(said="one"))["adds"] == {"routes": ["GET /status"]}
    assert board.call("GET", "/api/plugins/probe/status") == (200, "one")
    assert board.call("GET", "/api/plugins/probe/status", headers={})[0] == 401

    assert board.ok("POST", "/plugins/probe/disable")["state"] == "stopped"
    assert board.call("GET", "/api/plugins/probe/status")[0] == 404
    assert board.ok("POST", "/plugins/probe/enable")["state"] == "started"
    write(SAYS.format(said="two"), version="2")
    assert board.ok("POST", "/plugins/probe/reload")["version"] == "2"
    assert board.call("GET", "/api/plugins/probe/status") == (200, "two")
    board.ok("DELETE", "/plugins/probe")

    told = [each.data["transition"] for each in events.since(0, ["plugin:lifecycle"])]
    assert told[:5] == ["installing", "started", "disabled", "enabled", "started"]
    assert told[5:] == ["reloading", "reloaded", "disabled", "uninstalled"]
    assert board.ok("GET", "/plugins") == [] and list((home() / "plugins").iterdir()) == []
    assert not [name for name in sys.modules if name.startswith("fusion_plugin_")]


@pytest.mark.parametrize(
    ("code", "files", "cause"),
    [
        ("def broken(:", {}, "SyntaxError"),
        ("raise SystemExit(3)", {}, "SystemExit in plugin.py, line 2"),
        ("@sdk.hook\ndef on_task_craeted(): ...", {}, "on_task_craeted"),
        ("@sdk.hook\ndef on_load(tusk): ...", {}, "tusk"),
        ("@sdk.route('GET', '/reload')\ndef mine(): ...", {}, "a path other than"),
        ("@sdk.route('GET', '/<nonsense:x>')\ndef mine(): ...", {}, "nonsense"),
        ("@sdk.job('often')\ndef mine(): ...", {}, "often"),
        ("@sdk.tool()\ndef mine(): ...", {}, "needs a docstring"),
        ("@sdk.node\ndef mine(): ...", {}, "needs brackets"),
        ("@sdk.hook\nasync def on_load(): ...", {}, "is async"),
        ("def on_load(): ...", {}, "lacks @sdk.hook"),
        ("@sdk.route('GET', '/a')\ndef mine(context): ...", {}, "takes context"),
        ("", {"plugin.toml": 'id = "probe"\nname = "P"\nversion = "2"\ndependencies = ["typo"]'}, "once typo has"),
        ("1 / 0", {"plugin.toml": 'id = "probe"\nname = "P"\nversion = "2"\nsettings.a.required = true'}, "Zero"),
        ("", {"workflows/mine.yaml": "name: Mine"}, "mine.yaml"),
    ],
)
def test_a_reload_that_fails_names_the_cause_and_keeps_the_old_version(board, install, write, code, files, cause):
    install(SAYS.format(said="one"))
    write(code, version="2", files=files)

    status, refusal = board.call("POST", "/api/plugins/probe/reload")

    assert status == 502 and cause in refusal["error"] and "version 1 stays" in refusal["error"]
    assert board.call("GET", "/api/plugins/probe/status") == (200, "one")
    assert (state(board)["state"], state(board)["running"], state(board)["version"]) == ("error", True, "1")
    assert board.ok("POST", "/plugins/probe/enable")["error"] is None
    assert board.call("GET", "/api/plugins/probe/status") == (200, "one")


def test_the_old_version_is_loaded_again_if_the_new_one_fails_to_start(board, install, write, tmp_path):
    log = tmp_path / "life"
    install(LOGS_ITS_LIFE.format(log=str(log), name="old", fails=False))
    write(LOGS_ITS_LIFE.format(log=str(log), name="new", fails=True))

    assert "no port" in board.call("POST", "/api/plugins/probe/reload")[1]["error"]
    assert log.read_text().splitlines() == ["load old", "unload old", "load new", "load old"]


def test_plugins_start_after_their_dependencies_and_stop_before_them(board, install, tmp_path):
    log = tmp_path / "life"
    code = {name: LOGS_ITS_LIFE.format(log=str(log), name=name, fails=False) for name in ("apex", "base")}
    asks = "@sdk.route('GET', '/status')\ndef status(ctx):\n    return ctx.plugin('base').module.ANSWER"

    assert "once base has" in install(code["apex"] + asks, "apex", 'dependencies = ["base"]')["reason"]
    install(code["base"] + "ANSWER = 'from below'", "base")
    assert board.call("GET", "/api/plugins/apex/status") == (200, "from below")
    board.ok("POST", "/plugins/base/disable")

    assert log.read_text().splitlines() == ["load base", "load apex", "unload apex", "unload base"]
    assert state(board, "apex")["state"] == "waiting"


def test_a_cycle_is_refused_and_changes_nothing(board, install, write):
    install(name="base")
    install(name="apex", toml='dependencies = ["base"]')
    write(name="base", toml='dependencies = ["apex"]')

    status, refusal = board.call("POST", "/api/plugins/base/reload")

    assert (status, refusal["code"]) == (400, "PLUGIN_CYCLE") and "apex → base" in refusal["error"]
    assert [each["state"] for each in board.ok("GET", "/plugins")] == ["started", "started"]


def test_any_order_of_changes_leaves_running_exactly_what_is_enabled_with_its_dependencies(board, write):
    needs, chance, enabled = {"a": [], "b": ["a"], "c": ["b"], "d": ["a"]}, random.Random(7), {}
    for _ in range(80):
        name = chance.choice(list(needs))
        verb = chance.choice(["enable", "disable", "reload", "break", "remove"]) if name in enabled else "install"
        is_broken = verb == "break" and bool(running.named(board.project.id, name))
        folder = write("1 / 0" if is_broken else f"# {chance.random()}", name, f"dependencies = {needs[name]}")
        if verb in ("install", "enable", "disable"):
            board.ok("POST", "/plugins" if verb == "install" else f"/plugins/{name}/{verb}", {"source": str(folder)})
            enabled[name] = verb != "disable"
        elif verb == "remove":
            del enabled[board.ok("DELETE", f"/plugins/{name}")["id"]]
        else:
            assert board.call("POST", f"/api/plugins/{name}/reload")[0] == (502 if is_broken else 200)

        def runs(name):
            return enabled.get(name) and all(map(runs, needs[name]))

        wanted = list(filter(runs, needs))
        assert [each.slug for each in running.of(board.project.id)] == wanted
        assert [each["id"] for each in board.ok("GET", "/plugins") if each["running"]] == wanted


def test_each_project_has_its_own_version_state_and_data(board, write, tmp_path):
    other = configuration.add_project(str(Repo(tmp_path / "other").path)).id
    counts = "\n@sdk.hook\ndef on_task_created(ctx, task):\n    ctx.put('seen', True, task_id=task.id)"
    for project, said in ((board.project.id, "one"), (other, "two")):
        board.ok("POST", "/plugins", {"source": str(write(SAYS.format(said=said) + counts)), "projectId": project})
    task = board.add(projectId=other, column="done")
    board.settle()

    assert [each.context.by_task("seen") for each in running.every()] == [{}, {task: True}]
    assert board.call("GET", "/api/plugins/probe/status")[1]["code"] == "PROJECT_REQUIRED"
    board.ok("POST", f"/plugins/probe/disable?projectId={other}")
    assert board.call("GET", "/api/plugins/probe/status") == (200, "one")


def test_code_runs_only_as_it_was_when_it_was_installed(board, install, write, repo):
    install(SAYS.format(said="trusted"))
    write(SAYS.format(said="slipped in"))
    (repo.path / ".fusion/plugins").mkdir(parents=True)
    write("1 / 0", "stowaway").rename(repo.path / ".fusion/plugins/stowaway")

    board.ok("POST", "/plugins/probe/enable")
    host.sync()

    assert board.call("GET", "/api/plugins/probe/status") == (200, "trusted")
    assert [each["id"] for each in board.ok("GET", "/plugins")] == ["probe"]


@pytest.mark.sqlite
def test_a_path_in_an_imported_row_is_neither_run_nor_deleted(board, install, write):
    install()
    Plugin.update(digest=str(victim := write("1 / 0", "victim"))).execute()

    assert "files are not on this machine" in board.call("POST", "/api/plugins/probe/enable")[1]["error"]
    board.ok("DELETE", "/plugins/probe")
    assert (victim / "plugin.py").exists()


def test_a_reload_waits_its_turn_and_a_stored_cycle_harms_no_other_plugin(board, install):
    for name in ("apex", "base", "other"):
        install(name=name)
    Plugin.update(candidate="0" * 20).where(Plugin.slug == "apex").execute()
    assert board.call("POST", "/api/plugins/base/reload")[1]["code"] == "PLUGIN_BUSY"

    for row, needed in zip(models.every(), ("base", "apex"), strict=False):
        Plugin.update(candidate="", manifest={**row.manifest, "dependencies": [needed]}).where(
            Plugin.id == row.id
        ).execute()

    assert board.ok("POST", "/plugins/other/enable")["state"] == "started"


def test_a_setting_that_an_upgrade_makes_secret_is_sealed(board, install):
    install(toml="settings.token = {}")
    board.ok("PUT", "/plugins/probe/settings", {"token": "hush-7f3a"})

    assert install(toml='settings.token.type = "secret"')["settings"] == {"token": True}
    assert models.every()[0].settings == {} and running.every()[0].context.settings["token"] == "hush-7f3a"


def test_an_installed_package_is_offered_and_loaded_only_when_it_is_installed(board, write, tmp_path, monkeypatch):
    (site := tmp_path / "site" / "probe-1.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Name: probe\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[fusion.plugins]\nshipped = fusion_probe\n")
    files = {"__init__.py": "1 / 0", "words.py": "SAID = 'from a package'"}
    code = "from . import words\n@sdk.route('GET', '/status')\ndef status():\n    return words.SAID"
    write(code, files=files).rename(site.parent / "fusion_probe")
    monkeypatch.syspath_prepend(site.parent)

    assert "package:shipped" in board.page("/plugins/new") and board.ok("GET", "/plugins") == []
    assert board.ok("POST", "/plugins", {"source": "shipped"})["source"] == "package:shipped"
    assert board.call("GET", "/api/plugins/probe/status") == (200, "from a package")


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (b'\xef\xbb\xbfid = "Probe"\r\nname = "P"\r\nversion = "1"\r\n', None),
        ('id = "p"'.encode("utf-16"), "not UTF-8"),
        (b"id = probe", "line 1"),
        (b'id = "../up"\nname = "P"\nversion = "1"', "letters, digits and dashes"),
        (b'id = "p"\nname = "P"', "version is required"),
        (b'id = "p"\nname = "P"\nversion = "1"\nsettings.a = {type = "integer", default = "x"}', "wrong default"),
        (b'id = "p"\nname = "P"\nversion = "1"\nsettings.a = {pattern = "("}', "no regular expression"),
        (b"a = " + b"[" * 50_000, "plugin.toml is wrong"),
        (b"#" * 200_000, "100,000 bytes"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_manifest_is_read_as_people_save_it_or_refused_with_the_cause(board, write, manifest, cause):
    ((folder := write()) / "plugin.toml").write_bytes(manifest)

    status, reply = board.call("POST", "/api/plugins", {"source": str(folder)})

    assert (status == 400 and cause in reply["error"]) if cause else reply["id"] == "probe"


SETTINGS = """
settings.token = {type = "secret", required = true}
settings.size = {type = "integer", default = 3, maximum = 9}
settings.tone = {type = "choice", choices = ["dry", "warm"]}
"""
LEAKS = """
@sdk.route("GET", "/size")
def size(ctx):
    return [ctx.settings["size"], len(ctx.settings["token"])]

@sdk.route("GET", "/leak")
def leak(ctx):
    raise OSError(f"Cannot reach https://example.invalid/{ctx.settings['token']}")
"""


def test_settings_are_checked_all_or_none_and_a_required_one_is_waited_for(board, install):
    assert install(LEAKS, toml=SETTINGS)["reason"] == "It starts once you set token."

    for wrong in ({"size": 10}, {"tone": "loud"}, {"colour": "red"}, {"size": [1]}):
        assert board.call("PUT", "/api/plugins/probe/settings", {"token": "abc", **wrong})[0] == 400
    assert state(board)["settings"] == {"token": False, "size": 3, "tone": ""}

    board.ok("PUT", "/plugins/probe/settings", {"token": "abc", "size": "7"})
    assert board.ok("GET", "/plugins/probe/size") == [7, 3]
    board.ok("PUT", "/plugins/probe/settings", {"size": None})
    assert board.ok("GET", "/plugins/probe/size") == [3, 3]


@pytest.mark.sqlite
def test_a_secret_is_in_no_reply_page_event_log_or_file(board, install, caplog):
    install(LEAKS, toml=SETTINGS)
    shown = [board.ok("PUT", "/plugins/probe/settings", {"token": "hush-7f3a"})]
    shown += [board.call("GET", "/api/plugins/probe/leak"), state(board), board.ok("GET", "/audit")]
    shown += [board.page("/settings"), board.page("/inbox"), caplog.text]

    assert "hush-7f3a" not in json.dumps(shown) and all("[secret]" in str(each) for each in shown[1:])
    assert not [path for path in home().glob("fusion.db*") if b"hush-7f3a" in path.read_bytes()]


def test_the_command_line_makes_a_tested_plugin_and_manages_it_on_a_running_server(server, tmp_path):
    server.start()
    folder, address = tmp_path / "hello-there", "/api/plugins/hello-there/status"
    assert server.cli("plugin", "create", str(folder)).returncode == 0
    with subprocess.Popen(["pytest", "-q"], cwd=folder, stdout=subprocess.PIPE, env=_without_pytest()) as own_test:
        assert "trusted code" in server.cli("plugin", "install", str(folder), stdin=subprocess.DEVNULL).stdout
        assert server.call("GET", address)[1]["status"] == "ok"
        server.add(column="done")
        until(lambda: server.call("GET", address)[1]["tasksSeen"] == 1)

        assert b"1 passed" in own_test.communicate()[0]
    (folder / "plugin.py").write_text("1 / 0")
    failed = server.cli("plugin", "reload", "hello-there")
    assert failed.returncode == 1 and "ZeroDivisionError" in failed.stderr

    server.kill()
    assert server.start().call("GET", address)[1]["tasksSeen"] == 1
    assert server.cli("plugin", "remove", "hello-there").returncode == 0
    assert server.call("GET", address)[0] == 404


def _without_pytest():
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    return plain | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
