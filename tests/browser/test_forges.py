from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_sound, visit
from tests.support.forge import REPOSITORY, TOKEN, hosting
from tests.support.model import writes


def test_an_issue_is_imported_and_its_pull_request_is_followed_live_on_a_phone(server, repo, open_page):
    with hosting(repo, "github") as forge:
        forge.issue("The <b>cart</b> is empty", server.model.learn(writes("a")))
        repo.git("remote", "set-url", "origin", f"{forge.url}/{REPOSITORY}.git")
        server.start(mergeStrategy="pull-request", testCommand="true", workflow="builtin:quick-fix")
        page = open_page(server, DESKTOP)
        visit(page, "/issues")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Connect").click()
        expect(page.locator("#issue-1")).to_contain_text("The <b>cart</b> is empty")
        page.get_by_role("button", name="Import #1").click()
        page.locator("#issue-1").get_by_role("link", name="FN-1").click()

        page.set_viewport_size(PHONE["viewport"])
        page.get_by_role("button", name="Start").click()
        page.get_by_role("link", name="Pull request").click()
        expect(page.get_by_text("No check has reported")).to_be_visible()
        forge.check(forge.pulls[0], "running")
        forge.approve(forge.pulls[0])
        page.get_by_role("button", name="Refresh").click()
        expect(page.locator(".forge-rows li")).to_have_text(["build Running", "writer Approved"])
        assert_sound(page)
