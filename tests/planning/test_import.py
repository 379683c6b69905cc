import csv
import io
import json
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cli import main
from fusion.errors import BadInput
from fusion.planning import task_files
from fusion.tasks import configuration
from tests.support.repo import Repo

TABLE = """\
id,Title,Description,Priority,Depends on,Status,Owner
a,"Index, quickly",Of titles.,High,FN-1,,Ann
b,Search box,,medium,"a, c",open
c,Choose a name,,,,Done
d,Document it,,,"Index, quickly"
"""
CHECKLIST = """\
# Plan
- [ ] Search
  Over titles.
  - [x] Choose a name
  - [ ] Index
    **Priority:** high
    depends on: Choose a name
- a remark
```
- [ ] only an example
```
<!-- - [ ] hidden -->
1. [X] Celebrate
"""


def load(board, text, query=""):
    return board.call("POST", f"/api/tasks/import?{query}", text.encode())[1]


def shown(tasks):
    return [(each["title"], each["priority"], each["status"], each["dependencies"]) for each in tasks]


def fusion(*words, **options):
    result = CliRunner().invoke(main, words, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_table_arrives_paused_and_once_and_starts_when_told(board):
    board.add(column="done")

    assert load(board, TABLE, "dryRun=true")["summary"] == "Would import 4 tasks: 3 paused and 1 done."
    assert len(board.ok("GET", "/tasks")) == 1
    assert load(board, TABLE)["notes"] == ["These fields were not read: Owner."]
    assert shown(board.ok("GET", "/tasks")[1:]) == [
        ("Index, quickly", "high", "paused", ["FN-1"]),
        ("Search box", "normal", "paused", ["FN-2", "FN-4"]),
        ("Choose a name", "normal", "done", []),
        ("Document it", "normal", "paused", ["FN-2"]),
    ]
    board.ok("PATCH", "/tasks/FN-2", {"title": "Renamed"})
    board.ok("DELETE", "/tasks/FN-5")

    again = load(board, TABLE, "start=true")
    assert again["summary"] == "Imported 1 task: 1 started. 3 are on the board already. Started 2 of those."
    assert board.task("FN-3")["reason"] == board.task("FN-6")["reason"] == "Waiting for FN-2."


def test_a_checklist_nests_and_fusions_own_list_moves_to_another_project(board, tmp_path):
    said = fusion("task", "import", "-", input=CHECKLIST)
    wanted = [
        ("Search", "normal", "paused", ["FN-2", "FN-3"]),
        ("Choose a name", "normal", "done", []),
        ("Index", "high", "paused", ["FN-2"]),
        ("Celebrate", "normal", "done", []),
    ]
    assert shown(board.ok("GET", "/tasks")) == wanted and board.task("FN-1")["description"] == "Over titles."
    assert "Left out 1 list item with no checkbox." in said and "--start" in said

    board.add(text="Not from a file")
    listed = fusion("task", "list", "--json")
    assert "Imported 0 tasks. 5 are on the board already." in fusion("task", "import", "-", input=listed)
    other = str(configuration.add_project(str(Repo(tmp_path / "other").path)).id)
    moved = json.loads(fusion("task", "import", "-", "--json", "--project", other, input=listed))
    assert [each["dependencies"] for each in moved["rows"]] == [["FN-7", "FN-8"], [], ["FN-7"], [], []]

    foreign = json.dumps([{**json.loads(listed)[0], "description": "Of another board"}])
    assert "FN-2”, which is not in the file" in load(board, foreign, "projectId=1")["error"]


def test_a_table_may_come_from_a_chat_or_from_a_program_that_writes_floats(board):
    rows = load(board, "```csv\nid,task,after\n1,Notes,\n2,B,1.0\n```\n")["rows"]

    assert [(each["title"], each["dependencies"]) for each in rows] == [("Notes", []), ("B", ["FN-1"])]


def test_a_mistake_names_its_row_and_nothing_is_imported(board):
    mistakes = {
        "title,priority\nA,low\n\nB,soon": "Row 4: “soon” is not a priority",
        "title,after\nA,\nB,FN-9": "Row 3: It depends on “FN-9”, which is neither",
        "title,after\nA,B\nB,A": "row 2 → row 3 → row 2",
        "title,after\nA,\nA,\nB,A": "Row 4: It depends on “A”, which names row 2 and row 3",
        "title,done\nA,maybe": "Row 2: “maybe” does not say",
        "title\nA\nB, and C": "Row 3: It has more cells than the header",
        'title\nA\n"B\nC': "Row 3: A quote is not closed",
        "A,low\nB,high": "No row names the columns",
        '[{"title": "A"}, {"priority": "low"}]': "Item 2: It has neither",
        '[{"title": ["A"]}]': "Item 1: Its title must be text",
        '[{"title": "A"},]': "not valid JSON",
        '{"tasks": ' * 5000: "not valid JSON",
        "".join(f"{'  ' * depth}- [ ] A\n" for depth in range(11)): "Line 11: It is nested more than 10 deep",
        "- [ ] A\n```\n- [ ] B": "never closed",
        "- [ ] A\n" * 2001: "more than 2,000 tasks",
        "A" * 3_000_001: "larger than 3,000,000 bytes",
    }
    for text, sentence in mistakes.items():
        assert sentence in load(board, text)["error"]
    with pytest.raises(BadInput, match="Line 2 is not UTF-8"):
        task_files.read("title\nCafé".encode("cp1252"))
    assert board.ok("GET", "/tasks") == []


WORDS = st.text('aé漢 ,;"\t|#-', max_size=8).map(lambda text: f"z{text}z")


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(WORDS, WORDS.map("{0}\n{0}".format), st.sampled_from(["low", "urgent"])), min_size=1, max_size=3
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "sep={}\n", "Tasks\n\n", "Our plan{0}{0}\n"]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_a_table_reads_the_same_however_it_was_saved(rows, delimiter, encoding, line_end, above, case):
    table = io.StringIO()
    header = [case(name) for name in ("title", "description", "priority")]
    csv.writer(table, delimiter=delimiter, lineterminator="\n").writerows([header, ["", "", ""], *rows, []])
    saved = (above.format(delimiter) + table.getvalue()).replace("\n", line_end).encode(encoding)

    assert [(row.title, row.description, row.priority) for row in task_files.read(saved).rows] == rows


PIECES = ["title", "- [ ] ", "[x]", "  ", "\n", ",", '"', "[", "]", "{", "}", ":", "sep=", "```", "\0", "a", "null"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_tasks_with_words_or_a_sentence(text):
    with suppress(BadInput):
        assert all(row.description.strip() for row in task_files.read(text.encode()).rows)
