from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_sound, visit


def test_a_plugin_is_installed_and_set_up_on_the_settings_page_and_an_open_board_follows(server, open_page):
    server.start(enginePaused=True)
    board, page = open_page(server), open_page(server, PHONE)
    visit(board, "/")
    visit(page, "/settings")

    page.get_by_text("Install a plugin").click()
    expect(page.get_by_text("trusted code")).to_be_visible()
    page.get_by_label("Folder or name").fill("ci-status")
    page.get_by_role("button", name="Trust and install").click()
    plugin = page.get_by_role("article", name="CI status")
    expect(plugin).to_contain_text("It starts once you set repository.")

    plugin.get_by_text("Settings", exact=True).click()
    plugin.get_by_label("Repository").fill("team/app")
    plugin.get_by_label("Token").fill("hush")
    plugin.get_by_role("button", name="Save these settings").click()
    expect(plugin).to_contain_text("Running")
    expect(plugin.get_by_label("Token")).to_have_value("")
    expect(plugin.get_by_label("Repository")).to_have_value("team/app")
    assert_sound(page)

    board.get_by_role("button", name="Check CI").click()
    expect(board.get_by_text("Commits looked at: 0.")).to_be_visible()
    plugin.get_by_role("button", name="Disable").click()
    expect(board.get_by_role("button", name="Check CI")).to_be_hidden()
