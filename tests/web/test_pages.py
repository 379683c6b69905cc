import re

from hypothesis import given
from hypothesis import strategies as st

from fusion.demo.chat_server import Answer
from fusion.web import markup
from tests.support import TOKEN
from tests.support.model import Script, call, done, plan, review, runs

TABS = ("", "/transcript", "/changes", "/checks", "/cost", "/timeline", "/edit", "/plan", "/menu")
TRAP = "<img src=x onerror=alert(1)></textarea>"


def post(board, path, **form):
    headers = {"Authorization": f"Bearer {TOKEN}", "Referer": "http://localhost/tasks/FN-1?x=1"}
    return board.client.post(path, data=form, headers=headers)


def test_text_from_users_and_models_stays_text_on_every_page(board):
    board.set(testCommand=f"echo '{TRAP}'", autoMerge=False)
    name = TRAP.replace("/", "")
    work = Answer(f"{TRAP} ![x](http://example.invalid/x)", [("write", {"path": name, "content": TRAP})])
    planned = plan(TRAP, summary=TRAP, steps=[TRAP], acceptance_criteria=[TRAP])
    script = Script([work, call("ask_user", question=TRAP), done(TRAP)], [planned], reviewer=[review("APPROVE", TRAP)])
    board.settle(board.add(script, TRAP, title=TRAP))
    pages = [board.page("/"), board.page(f"/?q={TRAP}")]
    board.do("FN-1", "comments", text=TRAP)
    board.settle()
    pages += [board.page(f"/tasks/FN-1{tab}") for tab in (*TABS, f"/file?path={name}")]

    for html in pages:
        assert "&lt;img src=x" in html and re.findall(r'<img src="?(?:x|http)', html) == []


def test_every_tab_of_a_task_that_has_not_started_says_what_will_come(board):
    board.add()

    assert all('class="empty"' in board.page(f"/tasks/FN-1{tab}") for tab in TABS[:5])


def test_a_long_column_is_paged_and_a_card_that_needs_you_comes_first(board):
    board.set(requirePlanApproval=True)
    board.settle(board.add(runs("true")))
    for _ in range(44):
        board.add()
    pages = [re.findall(r'data-task="FN-(\d+)"', board.page(f"/?page-triage={n}")) for n in (1, 2, 3, 99)]

    assert [len(page) for page in pages] == [20, 20, 5, 5]
    assert pages[0][:2] == ["1", "45"] and len({*pages[0], *pages[1], *pages[2]}) == 45


def test_a_diff_is_numbered_highlighted_and_capped(board, repo):
    repo.commit({"a.py": "def f():\n    return 1\n", "old name.txt": "same\n"})
    command = r"printf 'def f():\n    return 2' > a.py; mv old* new.txt; seq 200000 > big; printf '\0' > binary"
    board.settle(board.add(runs(command)))
    table = board.page("/tasks/FN-1/file?path=a.py")

    assert re.search(r'class="removed"><td>2</td><td></td>.*<span class="k">return</span>.*1', table)
    assert re.search(r'class="added"><td></td><td>2</td>.*<span class="mi">2', table)
    assert "too large" in board.page("/tasks/FN-1/file?path=big")
    assert "No lines" in board.page("/tasks/FN-1/file?path=binary")
    assert "old name.txt → new.txt" in board.page("/tasks/FN-1/changes")


@given(st.lists(st.text(st.sampled_from("\"'#<a \t\r\f\x85\u2028\ufeff"), max_size=8), max_size=6))
def test_highlighting_keeps_one_piece_for_each_line(lines):
    pieces = markup.highlighted(lines, markup.lexer_for(filename="a.py"))

    assert len(pieces) == len(lines)
    assert [piece.count("<span") for piece in pieces] == [piece.count("</span>") for piece in pieces]


def test_forms_work_as_plain_html(board):
    assert post(board, "/tasks", description="Line one\r\nLine two", priority="high").location == "/tasks/FN-1?x=1"
    post(board, "/tasks/FN-1/pause")
    post(board, "/tasks/FN-1/plan", summary="Mine", stepTitle=["One", ""], stepDetails=["", ""], fileScope="a\r\n\r\nb")
    task = board.task("FN-1")

    assert (task["description"], task["priority"], task["status"]) == ("Line one\nLine two", "high", "paused")
    assert (len(task["plan"]["steps"]), task["plan"]["fileScope"]) == (1, ["a", "b"])
    assert "no task FN-7" in post(board, "/tasks/FN-1/edit", dependencies="FN-7").text


def test_saving_settings_stores_only_what_changed(board):
    post(board, "/settings", maxConcurrent="4", maxTurns="9", autoMerge=["false", "true"], enginePaused="false")
    sources = board.ok("GET", "/settings/sources")

    assert [sources[key] for key in ("maxTurns", "maxConcurrent", "autoMerge")] == ["project", "default", "default"]
    post(board, "/settings", maxTurns="9", reset="maxTurns")
    assert board.ok("GET", "/settings")["maxTurns"] == 200
