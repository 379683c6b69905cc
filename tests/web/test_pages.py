import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from fusion.demo.chat_server import Answer
from fusion.store.database import db, transaction
from fusion.web import diffs, markup
from tests.support import TOKEN
from tests.support.model import Script, call, done, plan, runs

TABS = ("", "/transcript", "/changes", "/evidence", "/timeline", "/edit", "/plan", "/menu")
TRAP = "<img src=x onerror=alert(1)></textarea>"


def post(board, path, /, **form):
    headers = {"Authorization": f"Bearer {TOKEN}", "Referer": "http://localhost/tasks/FN-1?x=1"}
    return board.client.post(path, data=form, headers=headers)


def test_text_from_users_and_models_stays_text_on_every_page(board):
    board.set(testCommand=f"echo '{TRAP}'", autoMerge=False)
    name = TRAP.replace("/", "")
    work = Answer(f"{TRAP} ![x](http://example.invalid/x)", [("write", {"path": name, "content": TRAP})])
    planned = plan(TRAP, summary=TRAP, steps=[TRAP], acceptance_criteria=[TRAP])
    findings = [{"path": name, "line": 1, "text": TRAP}, {"path": TRAP, "text": TRAP}]
    verdict = call("submit_review", verdict="APPROVE", notes=TRAP, findings=findings, hand_over=TRAP)
    script = Script([work, call("ask_user", question=TRAP), done(TRAP)], [planned], reviewer=[verdict])
    board.settle(board.add(script, TRAP, title=TRAP))
    pages = [board.page("/"), board.page(f"/?q={TRAP}")]
    board.do("FN-1", "comments", text=TRAP)
    board.settle()
    pages += [board.page(f"/tasks/FN-1{tab}") for tab in (*TABS, f"/file?path={name}")]

    for html in pages:
        assert "&lt;img src=x" in html and re.findall(r'<img src="?(?:x|http)', html) == []


def test_every_tab_of_a_task_that_has_not_started_says_what_will_come(board):
    board.add()

    assert all('class="empty"' in board.page(f"/tasks/FN-1{tab}") for tab in TABS[:4])


def test_a_long_column_is_paged_and_a_card_that_needs_you_comes_first(board):
    board.set(requirePlanApproval=True)
    board.settle(board.add(runs("true")))
    for _ in range(44):
        board.add()
    pages = [re.findall(r'data-task="FN-(\d+)"', board.page(f"/?page-triage={n}")) for n in (1, 2, 3, 99)]

    assert [len(page) for page in pages] == [20, 20, 5, 5]
    assert pages[0][:2] == ["1", "45"] and len({*pages[0], *pages[1], *pages[2]}) == 45


def test_a_diff_is_numbered_highlighted_and_capped(board, repo):
    repo.commit({"a.py": "def f():\n    return 1\n", "old name.txt": "same\n", "x/y/run": "run\n", "x/y/z/gone": "!"})
    command = r"printf 'def f():\n    return 2' > a.py; mv old* new.txt; seq 200000 > big; printf '\0' > binary"
    board.settle(board.add(runs(f"{command}; chmod +x x/y/run; rm x/y/z/gone; ln -s a.py link")))
    table, listing = board.page("/tasks/FN-1/file?path=a.py"), board.page("/tasks/FN-1/changes")

    assert re.search(r'class="removed"><span class="old">2<.*<span class="k">return</span>.*<mark>1</mark>', table)
    assert re.search(r'class="added">.*class="new">2<.*<span class="mi"><mark>2</mark>.*no newline', table)
    assert "too large" in board.page("/tasks/FN-1/file?path=big")
    assert "No lines" in board.page("/tasks/FN-1/file?path=binary")
    said = ("old name.txt → new.txt", ">renamed<", "new, binary", "was a plain file, now executable", "a symbolic link")
    assert [words for words in (*said, ">deleted<", "<span>x/y</span>", "<span>z</span>") if words not in listing] == []


_CODE = st.lists(st.lists(st.sampled_from(["value", "other", " ", "<", "&amp;", '"', "1"])).map("".join), max_size=5)


@given(_CODE, _CODE)
def test_marking_words_changes_no_text_and_what_is_left_unmarked_is_on_both_sides(old, new):
    patch = "\n".join(difflib.unified_diff(old, new, lineterm="", n=9))
    lines = diffs.of_patch(patch, "a.py")
    kept = {kind: [] for kind in ("hunk", "same", "added", "removed")}
    for line in lines:
        kept[line.kind].append(markup.text_of(re.sub("<mark>.*?</mark>", "", line.html)))

    assert [markup.text_of(line.html) for line in lines if line.old] == (old if patch else [])
    assert [markup.text_of(line.html) for line in lines if line.new] == (new if patch else [])
    assert {text for text in kept["added"] if text not in new} <= set(kept["removed"])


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


def test_odd_input_and_a_repository_changed_behind_the_board_never_give_a_500(board, repo):
    board.set(autoMerge=False)
    board.settle(board.add(runs(r"touch a $(printf 'caf\351')"), column="todo"))
    pages = ["/", "/archive", "/setup", "/settings", "/projects", "/api/tasks/FN-1/diff"]
    pages += [f"/tasks/FN-1{tab}" for tab in (*TABS, "/file?path=a", "/file?path=%00", "/changes?from=999")]
    pages += [f"/tasks/FN-1/changes?since={since}" for since in ("--all", "%00", "a" * 40)]
    pages += [f"/?{query}" for query in ("projectId=" + "9" * 25, "projectId=²", "projectId=%00", "column=x", "q=%22")]
    forms = [("/projects", {"path": path}) for path in ("~nobody9/x", "a\0b", "/" + "x" * 300)]
    forms += [("/setup/model/test", {"provider": "ollama", "name": "m", "url": url}) for url in ("http://[", "a:1")]
    forms += [("/setup/commands", {"targetBranch": "a\0"}), ("/tasks/FN-1/plan", {}), ("/tasks/FN-1/rewind", {})]

    assert [form for form in forms if post(board, form[0], **form[1]).status_code >= 500] == []
    for change in (dict, lambda: repo.git("branch", "-m", "trunk"), lambda: repo.path.rename(f"{repo.path}-moved")):
        change()
        assert [path for path in pages if board.call("GET", path)[0] >= 500] == []


def test_a_deleted_task_can_be_found_and_restored_from_its_page(board):
    board.ok("DELETE", f"/tasks/{board.add(text='Lost')}")

    assert "Lost" in board.page("/archive") and "/tasks/FN-1/restore" in board.page("/tasks/FN-1")
    post(board, "/tasks/FN-1/restore")
    assert "Lost" in board.page("/")


def test_200_000_log_rows_and_a_diff_of_5000_files_with_a_20_mb_one_come_a_page_at_a_time(board):
    work = "mkdir m; cd m; for n in $(seq 5000); do echo $((n % 9)) > $n; done; seq 3000000 > ../huge"
    board.settle(board.add(runs(work), column="todo"))
    with transaction():
        many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)"
        rows = "SELECT 0, 'FN-1', 'executor', 'text', '', 'Row ' || i FROM n"
        db.execute_sql(f"{many} INSERT INTO entry (at, subject, role, kind, title, text) {rows}")
    transcript, changes = board.page("/tasks/FN-1/transcript"), board.page("/tasks/FN-1/changes")

    assert transcript.count('class="entry ') == 100 and "Row 200000" in transcript and "Earlier" in transcript
    assert changes.count('class="file"') == 100 and "5,001 files" in changes and "More files" in changes
    assert "too large" in board.page("/tasks/FN-1/file?path=huge")
    assert board.call("GET", "/api/tasks/FN-1/diff")[1]["code"] == "DIFF_TOO_LARGE"
