import re

from playwright.sync_api import expect

from tests.support.browser import assert_sound, visit
from tests.support.model import Script, bash, call, done, writes


def test_everything_that_waits_is_answered_from_one_page_and_counted_on_all(server, open_page, device):
    server.start(testCommand="true", autoMerge=False)
    script = Script([call("ask_user", question="Which name?"), bash("touch a"), done()])
    server.reaches(server.add(script), "waiting")
    page = open_page(server, device)
    visit(page, "/inbox")
    expect(page).to_have_title(re.compile(r"^\(1\) Needs you"))

    question = page.locator("#need-FN-1")
    question.get_by_label("Message").fill("Call it a")
    server.add(writes("b"))
    expect(page.locator("#needs-count")).to_have_text("2")
    expect(page.locator("#need-FN-2")).to_be_visible()
    assert_sound(page)
    question.get_by_role("button", name="Answer").click()
    page.locator("#need-FN-2").get_by_role("button", name="Land", exact=True).click()
    expect(page.locator("#landed-FN-2")).to_be_visible()
    expect(question).to_contain_text("Review")
    assert "Call it a" in script.told("executor", 1)

    visit(page, "/tasks/FN-1/edit")
    server.do("FN-1", "merge")
    expect(page).to_have_title(re.compile("^Edit"))


def test_finding_filtering_and_changing_many_tasks(server, open_page, device):
    server.start(enginePaused=True).add(text="Red fish", priority="high")
    server.add(text="Blue fish", dependencies=["FN-1"], priority="high")
    server.add(text="Old fish")
    page = open_page(server, device)
    visit(page, "/")
    assert_sound(page)

    if device.get("is_mobile"):
        page.get_by_role("button", name="Filters").click()
    page.get_by_label("Filter by priority").select_option("high")
    expect(page.locator(".card")).to_have_count(2)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="List", exact=True).click()
    page.get_by_role("link", name="Title").click()
    expect(page.locator("td.title")).to_have_text(["Blue fish", "Red fish"])
    page.get_by_label("Tick all on this page").check()
    server.ok("PATCH", "/tasks/FN-1", {"title": "Red herring"})
    expect(page.locator("#row-FN-1")).to_contain_text("Red herring")
    assert_sound(page)
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("td.status")).to_have_text(["Paused", "Paused"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("td.status")).to_have_text(["Queued", "Queued"])

    page.get_by_role("link", name="Graph").click()
    server.ok("PATCH", "/tasks/FN-3", {"dependencies": ["FN-2"]})
    expect(page.locator("#node-FN-3 a")).to_be_visible()
    assert_sound(page)
    for path in ("/activity", "/projects"):
        page.goto(path)
        assert_sound(page)

    if device.get("is_mobile"):
        page.get_by_role("button", name="More").click()
    page.get_by_role("link", name="Find").click()
    expect(page.get_by_role("option").first).to_be_visible()
    assert_sound(page)
    page.keyboard.type("herr\n")
    expect(page.locator("h1")).to_have_text("Red herring")


def test_the_board_from_the_keyboard_alone(server, open_page):
    server.start(enginePaused=True).add(text="A task")
    page = open_page(server)
    visit(page, "/usage")

    page.keyboard.press("n")
    expect(page.get_by_label("Describe a task")).to_be_focused()
    for key in ("Escape", "j", "m"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("FN-1")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type("pause all\n")
    expect(page.locator("#notices")).to_contain_text("Everything is paused")
    page.keyboard.type("gi")
    expect(page.locator("h1")).to_have_text("Needs you")

    visit(page, "/inbox")
    page.keyboard.press("?")
    page.get_by_label("Single-key shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_hidden()
