import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support import REAL_ENVIRONMENT

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LIGHT_CHROMIUM = shutil.which("chromium-headless-shell") or CHROMIUM  # The same engine, with no windows to draw.
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}

_SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target}: ${node.failureSummary}`));
}"""


@contextmanager
def chromium(program=CHROMIUM):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, env=REAL_ENVIRONMENT)
        yield browser
        browser.close()


def visit(page, url):
    """Go to a live page, and wait until its socket has caught up."""
    page.goto(url)
    page.wait_for_function("() => window.caughtUp")


def assert_sound(page):
    """As it stands now, the page does not scroll sideways and has no serious finding of axe."""
    assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") <= 0
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    assert page.evaluate(_SERIOUS_FINDINGS) == []


def new_page(context):
    page = context.new_page()
    page.add_init_script("document.addEventListener('htmx:ws:after:message:incoming', () => window.caughtUp = true)")
    return page
