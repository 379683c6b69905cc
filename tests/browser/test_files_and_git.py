from playwright.sync_api import expect

from tests.support.browser import assert_sound


def test_a_file_is_found_edited_through_a_conflict_and_committed(server, open_page, device):
    server.repo.commit({"src/app.py": "\ndef run():\n    pass\n"})
    file = server.repo.path / "src/app.py"
    page = open_page(server.start(), device)
    page.goto("/workbench/files")
    page.get_by_label("Find a file").fill("app")
    page.get_by_role("link", name="app.py").click()
    page.get_by_role("link", name="Edit").click()

    box = page.get_by_label("Text of app.py")
    for key in ("Control+End", "Tab", "a", "Enter", "b", "Shift+Tab", "Control+s"):
        box.press(key)
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert file.read_text() == "\ndef run():\n    pass\n    a\nb\n"

    file.write_text("theirs\n")
    box.fill("mine")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()
    expect(page.locator("[data-unsaved]")).to_be_visible()
    assert_sound(page)
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.locator("[data-unsaved]")).to_be_hidden()

    page.goto("/workbench/git")
    expect(page.locator(".diff .added")).to_contain_text("mine")
    page.get_by_label("Commit message").fill("Make it mine")
    page.get_by_role("button", name="Stage src/app.py").click()
    expect(page.get_by_role("button", name="Unstage all")).to_be_visible()
    assert_sound(page)
    page.get_by_role("button", name="Commit").click()
    expect(page.get_by_text("Everything is committed")).to_be_visible()
    assert (server.repo.show("src/app.py"), server.repo.git("log", "-1", "--format=%s")) == ("mine", "Make it mine")
