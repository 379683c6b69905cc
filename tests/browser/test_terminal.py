from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_sound, visit


def test_a_terminal_is_typed_in_survives_a_reload_and_runs_a_script_and_a_preview_opens(server, open_page, device):
    server.repo.commit({"index.html": "<link rel=icon href=data:,><h1>The app</h1>"})
    page = open_page(server.start(), device)
    visit(page, "/workbench/terminal")
    page.get_by_role("button", name="New terminal").click()
    screen = page.locator(".xterm-rows")
    page.locator(".screen:has(.xterm)").click()
    # The euro sign comes in two reads. The last escape asks the terminal a question.
    page.keyboard.insert_text(r"printf '\342\202'; sleep 0.05; printf '\254\n\033[c'; cat -v")
    page.keyboard.press("Enter")
    expect(screen).to_contain_text("€")
    expect(screen).to_contain_text("^[[?1;2c")
    assert_sound(page)

    page.reload()
    expect(screen).to_contain_text("€")
    page.locator(".screen").click()
    if device is PHONE:
        page.get_by_role("button", name="Up").tap()
        expect(screen).to_contain_text("^[[A")
        page.get_by_role("button", name="Ctrl", exact=True).tap()
        page.keyboard.type("c")
    else:
        page.keyboard.press("Control+c")
    expect(screen).to_contain_text("^C")
    assert screen.inner_text().count("[?1;2c") == 1

    page.get_by_text("Add a script").click()
    page.get_by_label("Name").fill("size")
    page.get_by_label("Command", exact=True).fill("echo fine; exit 2")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run size").click()
    expect(page.locator("[data-terminal-status]")).to_have_text("Ended: exit code 2.")
    expect(screen).to_contain_text("fine")

    visit(page, "/workbench/previews")
    page.get_by_role("button", name="Save and start").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open").click()
    expect(opened.value.get_by_role("heading")).to_have_text("The app")
    expect(page.locator("#preview-log")).to_contain_text("GET / ")
    assert_sound(page)
