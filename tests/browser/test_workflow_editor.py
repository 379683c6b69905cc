from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_sound


def test_what_is_typed_reaches_the_draft_before_any_link_or_button_acts(server, open_page):
    page = open_page(server.start(), DESKTOP)
    own = server.ok("POST", "/workflows/builtin:quick-fix/duplicate")["id"]
    page.goto(f"/workflows/{own}?add=node&after=execute+success")
    page.get_by_role("radio", name="script Runs a shell").check()
    page.get_by_role("button", name="Add the node").click()
    expect(page.locator("[data-node=script].wrong")).to_be_visible()
    page.get_by_label("Command", exact=True).fill("make lint")
    page.keyboard.press("Tab")
    expect(page.locator(".flow .wrong")).to_have_count(0)
    expect(page.get_by_label("Keep")).to_be_focused()
    page.get_by_label("Label").fill("Linting")
    page.locator("[data-edge='test failure'] text").first.click()
    page.get_by_label("Rework budget").fill("7")
    page.set_viewport_size(PHONE["viewport"])
    assert_sound(page)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_contain_text("Saved")
    saved = server.ok("GET", f"/workflows/{own}")
    assert saved["nodes"][-1]["label"] == "Linting" and saved["unapprovedCommands"] == []

    page.get_by_role("link", name="YAML").click()
    text = page.get_by_label("The workflow as YAML")
    text.fill(text.input_value().replace("Linting", "Tidying"))
    page.get_by_role("link", name="Dry run").click()
    page.get_by_label("Testing, visit 1").select_option(label="always failure")
    expect(page.locator(".flow-ending")).to_contain_text("7 times, the limit")
    expect(page.locator("[data-node=script]")).to_contain_text("Tidying")
