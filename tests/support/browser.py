import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import REAL_ENVIRONMENT

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, env=REAL_ENVIRONMENT)
        yield browser
        browser.close()


def visit(page, url):
    """Go to a live page, and wait until its socket has caught up."""
    page.goto(url)
    page.wait_for_function("() => window.caughtUp")


def new_page(context):
    page = context.new_page()
    page.add_init_script("document.addEventListener('htmx:ws:after:message:incoming', () => window.caughtUp = true)")
    return page
