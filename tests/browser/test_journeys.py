import threading

import pytest
from playwright.sync_api import expect

from fusion.demo.chat_server import Answer
from tests.support.browser import DESKTOP, PHONE, visit
from tests.support.model import Script, bash, call, done, plan, writes


def card(page, task_id, column=None):
    return page.locator(f"{f'#pile-{column}' if column else ''} #card-{task_id}")


def test_a_new_user_sets_up_types_a_task_and_watches_it_land(server, sandbox, open_page, monkeypatch):
    for name in server.model.environment:
        monkeypatch.delenv(name)
    server.repo.commit({"Makefile": "test:\n\tgrep hello a.py\n"})
    page = open_page(server.start("--host", "127.0.0.1"))

    page.get_by_label("Folder").fill(str(server.folder / "home"))
    page.get_by_role("button", name="Add the repository").click()
    expect(page.get_by_role("alert")).to_contain_text("not a git checkout")
    page.get_by_label("Folder").fill(str(server.repo.path))
    page.get_by_role("button", name="Add the repository").click()
    expect(page.get_by_label("Test command")).to_have_value("make test")
    page.get_by_role("link", name="OpenAI-compatible server").click()
    page.get_by_label("Model name").fill("scripted")
    page.get_by_role("button", name="Test", exact=True).click()
    expect(page.locator("#model-result")).to_contain_text("needs its server's address")
    page.get_by_label("Address").fill(server.model.server.url)
    page.get_by_role("button", name="Test", exact=True).click()
    expect(page.locator("#model-result")).to_contain_text("answered")
    page.get_by_role("button", name="Use this model").click()
    expect(page.get_by_role("status").filter(has_text="Using")).to_be_visible()
    page.get_by_role("button", name="Save the commands").click()

    go_on = threading.Event()
    turns = [bash("echo 'print(\"hello\")' > a.py"), lambda asked: go_on.wait(30) and done()]
    page.get_by_label("Describe a task").fill(server.model.learn(Script(turns, [plan(title="Say hello")])))
    page.keyboard.press("Enter")
    expect(card(page, "FN-1", "in-progress")).to_contain_text("bash echo")
    expect(page.get_by_label("Describe a task")).to_have_value("")
    go_on.set()
    expect(card(page, "FN-1", "done")).to_contain_text("Landed")
    expect(card(page, "FN-1")).to_contain_text(server.repo.landed("FN-1")[0][:7])

    page.get_by_role("link", name="Say hello").click()
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".diff .added .s2")).to_have_text('"hello"')
    page.get_by_role("link", name="Evidence").click()
    expect(page.locator(".record").first).to_contain_text("grep hello a.py")


def test_cards_move_by_dragging_by_keyboard_and_by_menu_and_a_move_can_be_undone(server, open_page):
    server.start(enginePaused=True).add(text="A task")
    page = open_page(server)
    visit(page, "/")

    card(page, "FN-1").drag_to(page.locator("#pile-todo"))
    expect(card(page, "FN-1", "todo")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(card(page, "FN-1", "triage")).to_be_visible()

    page.keyboard.press("ArrowDown")
    for column in ("todo", "in-progress"):
        page.keyboard.press("Shift+ArrowRight")
        expect(card(page, "FN-1", column).get_by_role("link", name="A task")).to_be_focused()
    page.keyboard.press("Shift+ArrowRight")
    expect(page.get_by_role("alert")).to_contain_text("no work to review")

    page.get_by_label("Menu of FN-1").click()
    page.get_by_role("button", name="Archive").click()
    expect(card(page, "FN-1")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_live_updates_keep_typed_text_follow_a_search_and_catch_up_after_a_restart(server, open_page):
    server.start(enginePaused=True).add(text="Red fish")
    page = open_page(server)
    visit(page, "/")
    page.get_by_label("Describe a task").fill("Half a thought")
    server.add(text="Blue fish")
    expect(card(page, "FN-2")).to_be_visible()
    expect(page.get_by_label("Describe a task")).to_be_focused()

    page.get_by_label("Search tasks").fill("blue")
    expect(card(page, "FN-1")).to_have_count(0)
    server.add(text="Red bird")
    server.add(text="Blue bird")
    expect(card(page, "FN-4")).to_be_visible()
    assert "q=blue" in page.url and page.locator(".card").count() == 2

    server.kill()
    expect(page.get_by_text("Not connected")).to_be_visible()
    server.cli("task", "create", "Blue moon")
    server.start()
    expect(card(page, "FN-5")).to_be_visible()
    expect(page.get_by_text("Not connected")).to_be_hidden()
    expect(page.get_by_label("Describe a task")).to_have_value("Half a thought")


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_approving_answering_and_landing_from_the_task_page(server, open_page, device):
    server.start(testCommand="true", requirePlanApproval=True, autoMerge=False)
    script = Script([Answer("Let me ask.", [("ask_user", {"question": "Which name?"})]), bash("touch a"), done()])
    server.add(script, "long" * 60)
    page = open_page(server, device)
    card(page, "FN-1").get_by_role("link").first.click()

    page.get_by_role("link", name="Edit plan").click()
    page.get_by_label("Title of step 2").fill("My own step")
    page.get_by_role("button", name="Save the plan").click()
    page.get_by_role("link", name="Transcript").click()
    page.get_by_text("was given a prompt").first.click()
    page.get_by_label("Message").fill("Call it a")
    page.get_by_role("button", name="Approve plan").click()

    expect(page.locator("#entries")).to_contain_text("Let me ask.")
    expect(page.locator("#entries details").first).to_have_attribute("open", "")
    page.get_by_role("button", name="Answer").click()
    page.get_by_role("button", name="Land", exact=True).click()
    expect(page.locator("#task-head")).to_contain_text("Landed")
    assert "My own step" in script.asked("executor")[0].prompt and "Call it a" in script.told("executor", 1)

    tabs = [f"/tasks/FN-1{tab}" for tab in ("", "/transcript", "/changes", "/evidence", "/timeline", "/edit")]
    for path in ("/", "/archive", "/projects", "/settings", "/setup", *tabs):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"], path


def test_a_phone_shows_one_column_and_opens_on_the_one_that_needs_you(server, open_page):
    server.start(testCommand="true").add(Script([call("ask_user", question="Which?")]))
    server.reaches("FN-1", "waiting")
    server.reaches(server.add(writes("a")), "done")
    page = open_page(server, PHONE, color_scheme="dark")

    expect(card(page, "FN-1")).to_be_visible()
    expect(card(page, "FN-2")).to_be_hidden()
    assert card(page, "FN-1").get_by_role("link", name="Answer").bounding_box()["height"] >= 44
    page.get_by_role("navigation", name="Columns").get_by_text("Done").tap()
    expect(card(page, "FN-2")).to_be_visible()


def test_settings_show_their_sources_and_stay_live(server, open_page):
    page = open_page(server.start())
    visit(page, "/settings")
    expect(page.locator("#setting-model")).to_contain_text("From FUSION_MODEL")
    page.get_by_label("Test command").fill("make check")
    server.ok("PUT", "/settings?scope=global", {"maxConcurrent": 7})
    expect(page.get_by_label("Tasks at once")).to_have_value("7")

    page.get_by_label("Approve plans").check()
    page.get_by_label("Tasks at once").press("Enter")
    expect(page.locator("#setting-testCommand")).to_contain_text("Set for this project")
    expect(page.locator("#setting-maxConcurrent")).to_contain_text("Set for all projects")
    assert server.ok("GET", "/settings")["requirePlanApproval"] is True
    with page.expect_event("load"):
        page.get_by_label("Reset Test command").click()
    expect(page.locator("#testCommand")).to_have_value("")


def test_a_page_is_live_even_if_its_scripts_arrive_slowly(server, open_page):
    page = open_page(server.start(enginePaused=True))
    page.route("**/hx-ws.min.js*", lambda route: page.wait_for_timeout(300) or route.continue_())
    page.goto("/")
    server.add()

    expect(card(page, "FN-1")).to_be_visible()
