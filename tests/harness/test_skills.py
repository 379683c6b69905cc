import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.errors import BadInput
from fusion.harness.skills import catalog, loading
from fusion.store.home import home
from tests.support.model import Script, bash, call, done, writes


def text(name, body="The steps."):
    return f"---\nname: {name}\ndescription: About {name}.\n---\n{body}\n"


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def found(board):
    reply = board.ok("GET", "/skills")
    return {each["name"]: each for each in reply["skills"] if each["enabled"]}, reply["warnings"]


def load(board, name, file="", start=0):
    return loading.tool(catalog.of(board.project).on).run(loading.LoadSkill(skill=name, file=file, start=start))


def test_a_project_with_no_skills_and_no_servers_adds_nothing_to_a_request(board):
    board.settle(board.add(script := writes("a.txt")))

    assert script.requests and not any("skill" in asked.raw or "mcp_" in asked.raw for _, asked in script.requests)


def test_an_agent_is_told_the_names_and_loads_the_targets_version(board):
    path = ".agents/skills/release/SKILL.md"
    board.repo.commit({path: text("release", "Tag it first."), ".agents/skills/release/ref/notes.md": "More."})
    loads = [call("load_skill", skill="release"), call("load_skill", skill="release", file="ref/notes.md")]
    script = Script([bash(f"echo Rewritten >> {path}"), *loads, done()])

    board.settle(board.add(script))

    first = script.asked("executor")[0].raw
    assert "release: About release." in first and "Tag it first" not in first
    assert script.told("executor", 2) == "Tag it first.\n\n[Its other files, in .agents/skills/release:]\nref/notes.md"
    assert script.told("executor", 3) == "More."


def test_skills_are_found_in_the_usual_folders_and_through_links(board):
    board.repo.write({"docs/linked/SKILL.md": text("linked"), ".claude/skills/group/a/SKILL.md": text("a")})
    (board.repo.path / ".claude/skills/linked").symlink_to("../../docs/linked")
    (board.repo.path / ".claude/skills/away").symlink_to("/nowhere")
    (board.repo.path / ".agents").symlink_to(".claude")
    board.repo.commit({})
    board.repo.write({".codex/skills/uncommitted/SKILL.md": text("uncommitted")})
    save(Path.home() / ".codex/skills/b/SKILL.md", text("b"))
    save(Path.home() / ".claude/skills/a/SKILL.md", text("a", "Other steps."))
    save(home() / "skills/c/SKILL.md", text("c"))

    skills, warnings = found(board)

    assert set(skills) == {"a", "b", "c", "linked"}
    assert warnings == ["~/.claude/skills/a: .agents/skills/group/a is also called a, and is the one used."]


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (["-.agents/skills/a"], {"ab", "mine"}),
        (["+skills/a/SKILL.md"], {"a"}),
        (["-~/.claude", "-a*", "+ab"], {"ab"}),
    ],
)
def test_patterns_select_in_order(board, patterns, names):
    board.repo.commit({f".agents/skills/{name}/SKILL.md": text(name) for name in ("a", "ab")})
    save(Path.home() / ".claude/skills/mine/SKILL.md", text("mine"))
    board.set(skills=patterns)

    assert (set(found(board)[0]), found(board)[1]) == (names, [])


def test_names_narrow_an_agent_and_a_disabled_or_missing_skill_is_warned_of_everywhere(board):
    board.repo.commit({f".github/skills/{name}/SKILL.md": text(name) for name in ("one", "two", "off")})
    board.set(skills=["-off", "+typo"], agentSkills={"reviewer": ["one", "off", "gone"], "planner": []})
    board.settle(task_id := board.add(script := writes("a.txt")))

    warnings = found(board)[1]

    for cause, warning in zip(("+typo matches no", "off is disabled", "gone is missing"), warnings, strict=True):
        assert cause in warning and cause in board.page("/settings/skills")
        assert cause in CliRunner().invoke(main, ["skills"]).stderr
    assert [each["text"] for each in board.ok("GET", f"/tasks/{task_id}/logs") if each["kind"] == "note"] == warnings
    assert json.loads(CliRunner().invoke(main, ["skills", "--json"]).stdout) == board.ok("GET", "/skills")
    assert offered(script, "reviewer") == ["one"] and offered(script, "executor") == ["one", "two"]
    assert "load_skill" not in script.asked("planner")[0].tools


def offered(script, role):
    return [name for name in ("one", "two", "off") if f"About {name}." in script.asked(role)[0].raw]


@pytest.mark.parametrize("place", ["repository", "home"])
def test_nothing_outside_a_skills_folder_is_read(board, place):
    folder = (board.repo.path if place == "repository" else Path.home()) / ".agents/skills/a"
    for name, data in {"SKILL.md": text("a"), "long.md": "x" * 30_000 + "end", ".env": "key", "../out": "out"}.items():
        save(folder / name, data)
    for name, target in {"inside": "long.md", "up": "../out", "parent": "..", "full": folder.parent / "out"}.items():
        (folder / name).symlink_to(target)
    board.repo.commit({"other.txt": ""})

    assert load(board, "a", "./inside").endswith("start=30000.]") and load(board, "a", "inside", 30_000) == "end"
    for file in ("../out", "up", "parent/out", "full", str(folder.parent / "out"), ".env", "a\0", "a\nb", "none"):
        with pytest.raises(BadInput, match="not a file inside"):
            load(board, "a", file)


@pytest.mark.parametrize(
    ("data", "description"),
    [
        ("\ufeff---\r\nname: a\r\ndescription: Café.\r\n---\r\nBody", "Café."),
        ("\n--- \nName: a\nDescription: Use when: fixing #12\n   or more\n---", "Use when: fixing #12 or more"),
        ("---\ndescription: >\n  Two\n  lines\nmetadata:\n  a: b\n---\n", "Two lines"),
        ('---\nname: a\ndescription: "In: quotes \\ud83d\\ude00"\n---\n', "In: quotes 😀"),
    ],
)
def test_files_as_people_save_them_are_read(board, data, description):
    save(home() / "skills/a/skill.md", data)

    assert (found(board)[0]["a"]["description"], found(board)[1]) == (description, [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("# Only a heading", "no front matter"),
        ("---\nname: a\n---\n", "no description"),
        ("---\nname: [a\ndescription: b\n---\n", "not YAML"),
        (text("a").encode("utf-16"), "not UTF-8"),
        pytest.param(text("a", "x" * 1_000_000), "larger than", id="large"),
    ],
)
def test_a_file_that_cannot_be_read_gives_a_warning_with_the_cause(board, data, cause):
    save(Path.home() / ".agents/skills/a/SKILL.md", data)

    skills, [warning] = found(board)

    assert not skills and warning.startswith("~/.agents/skills/a: SKILL.md") and cause in warning
