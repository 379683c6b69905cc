import io
import json
import tarfile
import zipfile

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cli import main
from fusion.companies import bundles, package
from fusion.companies.chart import Directory
from fusion.errors import BadInput
from tests.standing_agents.support import Team
from tests.support import TOKEN
from tests.support.model import call

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def document(body="", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n{body}\n"


SHOP = {
    "COMPANY.md": document(name="Shop", slug="shop", schema="agentcompanies/v1", license="MIT"),
    "LICENSE": "The terms.",
    "agents/boss/AGENTS.md": document("Lead.", name="The Boss", title="Chief", reportsTo="null"),
    "agents/boss/SOUL.md": "Calm.",
    "agents/a/AGENTS.md": "\ufeff" + document(name="A", reportsTo="boss", skills="[tides]").replace("\n", "\r\n"),
    "agents/b/agents.md": document(Name="B", reports_to="the boss", metadata="{sources: [{license: CC0}]}"),
    "agents/c/AGENTS.md": document(name="C", reportsTo="Chief", permissions="{tasks: allow}"),
    "agents/d/AGENTS.md": document(name="D", reportsTo="../a/AGENTS.md"),
    "agents/e/AGENTS.md": "No front matter.",
    "teams/t/TEAM.md": document(name="T", manager="../../agents/b/AGENTS.md", includes="[../../agents/e/AGENTS.md]"),
    "skills/sea/SKILL.md": document("Unread.", name="Sea", description="Unused."),
    "skills/tides/SKILL.md": document("Ask the moon.", name="tides", description="Of the sea."),
    "skills/tides/references/AGENTS.md": "No agent.",
    "projects/p/PROJECT.md": document("The launch.", name="P"),
    "projects/p/tasks/one/TASK.md": document("Do it.", name="One", assignee="a", project="p"),
    "tasks/weekly/TASK.md": document("Look back.", name="Weekly", assignee="boss", recurring="true"),
}
MANAGERS = {"boss": None, "a": "boss", "b": "boss", "c": "boss", "d": "a", "e": "b"}


def zipped(files):
    return bundles.zipped({f"top/{path}": text.encode() for path, text in files.items()})


def load(board, data, query=""):
    return board.call("POST", f"/api/agents/import?projectId=1&{query}", data)[1]


def managers(board, project=1):
    agents = {each["id"]: each for each in board.ok("GET", f"/agents?projectId={project}")}
    return {each["slug"]: agents.get(each["managerId"], {}).get("slug") for each in agents.values()}


def test_a_company_arrives_paused_once_and_its_export_imports_the_same(board, repo, tmp_path):
    team = Team(board)
    rehearsed = load(board, zipped(SHOP), "dryRun")
    assert managers(board) == {} and board.ok("GET", "/tasks") == []
    report = load(board, zipped(SHOP))
    board.settle()

    assert rehearsed == {**report, "dryRun": True} and (len(report["created"]), report["failed"]) == (13, [])
    assert managers(board) == MANAGERS and team.asked == []
    assert {(each["state"], each["permissions"]["tasks"]) for each in board.ok("GET", "/agents")} == {("paused", "ask")}
    task = board.task("FN-1")
    assert (task["status"], task["assignee"], "The launch." in task["description"]) == ("waiting", "a", True)
    assert [(each["name"], each["enabled"]) for each in board.ok("GET", "/routines")] == [("Weekly", False)]
    assert (len(load(board, zipped(SHOP))["failed"]), len(load(board, zipped(SHOP), "skipExisting")["skipped"])) == (
        13,
        13,
    )

    team.answers["a"] = [[call("load_skill", skill="tides"), call("load_skill", skill="sea")]]
    team.do(2, "resume")
    board.settle()
    assert team.results("a")[0].startswith("Ask the moon.") and "missing" in team.results("a")[1]

    out = tmp_path / "out"
    assert CliRunner().invoke(main, ["agent", "export", str(out)]).exit_code == 0
    assert (out / "LICENSE").read_text() == "The terms." and "CC0" in (out / "agents/b/AGENTS.md").read_text()
    assert "not empty" in CliRunner().invoke(main, ["agent", "export", str(out)]).output
    board.ok("POST", "/projects", {"path": str(type(repo)(tmp_path / "other").path)})
    again = json.loads(CliRunner().invoke(main, ["agent", "import", str(out), "--project", "2", "--json"]).output)
    assert (len(again["created"]), managers(board, 2)) == (13, MANAGERS)
    exports = (board.client.get(f"/api/agents/export?projectId={n}", headers=BEARER).data for n in (1, 2))
    first, second = (bundles.from_upload("it.zip", data) for data in exports)
    assert first == second and first["agents/boss/SOUL.md"] == b"Calm.\n"


def test_each_part_that_cannot_be_imported_is_named_and_the_rest_is(board):
    agents = {"x": "y", "y": "x", "under": "x", "me": "me", "which": "Twin", "lost": "nobody", "one": "", "two": ""}
    files = {f"agents/{slug}/AGENTS.md": document(title="Twin", reportsTo=over) for slug, over in agents.items()}
    files |= {"agents/bad/AGENTS.md": "---\nname: [\n---\n", "agents/open/AGENTS.md": "---\nname: Open\n"}
    report = load(board, zipped(files))

    reasons = {each["slug"]: each["reason"] for each in (*report["failed"], *report["created"])}
    assert managers(board) == dict.fromkeys(("lost", "one", "two")) and len(report["failed"]) == 7
    assert all("circle" in reasons[slug] for slug in ("x", "y", "under", "me")) and "could be" in reasons["which"]
    assert "not YAML" in reasons["bad"] and "does not end" in reasons["open"] and "reports to you" in reasons["lost"]

    load(board, document("Alone.", name="Solo", reportsTo="one").encode(), "name=AGENTS.md")
    assert managers(board)["solo"] == "one"


@pytest.mark.parametrize("name", ["../out/AGENTS.md", "/etc/AGENTS.md", "a\\..\\..\\AGENTS.md", "C:/AGENTS.md"])
def test_an_archive_with_a_path_that_leads_out_is_refused_whole(name):
    with pytest.raises(BadInput, match="leads out"):
        bundles.from_upload("it.zip", bundles.zipped({"agents/a/AGENTS.md": b"", name: b""}))


def test_a_folder_from_a_browser_is_imported_under_an_archive_s_limits_and_checks(board, monkeypatch):
    def send(files, **more):
        folder = [(io.BytesIO(text.encode()), path) for path, text in files.items()]
        form = {"do": "import", "file": (io.BytesIO(), ""), "folder": folder, **more}
        reply = board.client.post("/agents/import", data=form, headers=BEARER)
        return reply.status_code, reply.text

    shop = {f".shop/{path}": text for path, text in SHOP.items()}
    assert "leads out" in send({**shop, "../AGENTS.md": "Out."})[1] and send({})[0] == 400
    assert "not both" in send(shop, file=(io.BytesIO(b"Alone."), "AGENTS.md"))[1]
    for limit in ("MOST_FILES", "LARGEST"):
        with monkeypatch.context() as patch:
            patch.setattr(bundles, limit, len(shop) - 1)
            assert "A package can have" in send(shop)[1]
    assert managers(board) == {}

    hidden = {f".shop/.git/agents/n{number}/AGENTS.md": "Hidden." for number in range(1001)}
    assert send(shop | hidden)[0] == 200 and managers(board) == MANAGERS


def test_links_are_not_followed_and_what_is_too_large_damaged_or_unclear_is_refused(tmp_path, monkeypatch):
    (folder := tmp_path / "pack").mkdir()
    (folder / "AGENTS.md").write_text("Mine.")
    (tmp_path / "private").write_text("Not for a model.")
    (folder / "SOUL.md").symlink_to(tmp_path / "private")
    with tarfile.open(packed := tmp_path / "it.tar.gz", "w:gz") as archive:
        archive.add(folder, "pack")
    assert bundles.from_path(folder) == bundles.from_path(packed) == {"pack/AGENTS.md": b"Mine."}

    monkeypatch.setattr(bundles, "LARGEST", 5000)
    with zipfile.ZipFile(large := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("AGENTS.md", "a" * 6000)
    several = zipped({"a/COMPANY.md": "A", "b/COMPANY.md": "B"})
    newer = zipped({"COMPANY.md": document(schema="agentcompanies/v2")})
    for data, words in ((large.getvalue(), "can have"), (b"PK", "damaged"), (several, "several"), (newer, "v2")):
        with pytest.raises(BadInput, match=words):
            package.read(bundles.from_upload("it.zip", data))


@settings(max_examples=40)
@given(st.lists(st.integers(0, 8), min_size=1, max_size=7))
def test_whoever_reports_to_whom_managers_come_first_and_only_circles_are_left(above):
    read = package.read({f"agents/n{n}/AGENTS.md": document(reportsTo=f"n{m}").encode() for n, m in enumerate(above)})
    ordered, left = ([int(each.slug[1:]) for each in part] for part in Directory(read, []).top_down(read.documents))

    assert sorted(ordered + left) == list(range(len(above)))
    assert all(above[n] >= len(above) or above[n] in ordered[:place] for place, n in enumerate(ordered))
    assert all(above[n] in left for n in left)
