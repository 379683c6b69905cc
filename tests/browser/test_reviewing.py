import threading

from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_sound, visit
from tests.support.model import Script, bash, call, done


def test_a_review_from_the_first_comment_to_the_landing(server, open_page):
    server.repo.commit({"src/a.py": "one = 1\ntwo = 2\n" + "#\n" * 9 + "far = 0\n"})
    go_on = threading.Event()
    work = [bash("sed -i s/2/22/ src/a.py; echo x > z"), call("task_done", summary="Done.", hand_over="It is risky.")]
    work += [lambda asked: go_on.wait(30) and bash("sed -i s/22/3/ src/a.py; rm z"), done()]
    found = call("submit_review", verdict="APPROVE", findings=[{"path": "src/a.py", "line": 1, "text": "A nit."}])
    script = Script(work, reviewer=[found, call("submit_review", verdict="APPROVE")])
    server.start(testCommand="true").reaches(server.add(script, column="todo"), "waiting")
    page = open_page(server, DESKTOP)
    visit(page, "/tasks/FN-1/changes?view=split")
    source, stray = page.locator(".file", has_text="src/a.py").first, page.locator("#review .file").nth(1)
    box = page.get_by_role("textbox", name="Comment")

    expect(source.locator(".same").first).to_contain_text("A nit.")
    assert source.locator(".removed").bounding_box()["y"] == source.locator(".added").bounding_box()["y"]
    for key in "jjk":
        page.keyboard.press(key)
    expect(source.locator("summary")).to_be_focused()

    source.get_by_label("Comment on new line 2").click()
    box.fill("x" * 10_001)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("10000")
    box.fill("Too big")
    page.get_by_role("link", name="Show the whole file").click()
    expect(source).to_contain_text("far = 0")
    page.get_by_role("button", name="Return to the agent").click()
    expect(box).to_be_focused()
    page.get_by_role("button", name="Add to review").click()
    page.get_by_role("button", name="Drop").click()
    page.get_by_role("button", name="Undo").click()
    source.get_by_text("Edit").click()
    box.fill("Make it 3")
    page.get_by_role("button", name="Save").click()
    expect(source.locator(".draft .prose")).to_have_text("Make it 3")
    assert_sound(page)

    page.get_by_role("button", name="Return with 1 comment").click()
    expect(source.locator(".sent")).to_be_visible()
    for file, line, words in ((source, 2, "Still typing"), (stray, 1, "On a file that goes")):
        file.get_by_label(f"Comment on new line {line}", exact=True).click()
        page.keyboard.type(words)
    go_on.set()
    expect(page.get_by_role("button", name="Approve and land")).to_be_visible()
    assert [each.input_value() for each in box.all()] == ["On a file that goes", "Still typing"]
    page.get_by_role("button", name="Add to review").first.click()
    expect(page.locator("#other-comments")).to_contain_text("On a file that goes")
    expect(page.locator("#stray-editors")).to_be_hidden()
    source.get_by_role("button", name="Cancel").click()
    expect(source.locator(".added > code")).to_have_text("two = 3")
    expect(source.locator(".sent")).to_contain_text("Outdated")

    phone = open_page(server, PHONE, color_scheme="dark")
    visit(phone, "/tasks/FN-1/changes?view=split")
    phone.get_by_role("link", name="Since my last look").tap()
    removed, added = phone.locator(".removed").first, phone.locator(".added")
    expect(removed).to_contain_text("Make it 3")
    assert removed.bounding_box()["x"] == added.bounding_box()["x"]
    added.locator("code").tap()
    expect(phone.get_by_role("textbox", name="Comment")).to_be_focused()
    assert_sound(phone)
    phone.get_by_role("button", name="Approve").tap()
    expect(phone.locator("#task-head")).to_contain_text("Landed")
    phone.get_by_role("link", name="Evidence").tap()
    expect(phone.locator(".evidence")).to_contain_text("Tests passed on the current tree")
    assert_sound(phone)
