from pathlib import Path

from playwright.sync_api import expect

from fusion.web import themes
from tests.support.browser import PHONE, assert_sound

CONTRAST = Path(__file__).with_name("contrast.js").read_text()
BACKGROUND_AND_BAR = """() => [
  getComputedStyle(document.body).backgroundColor,
  [...document.querySelectorAll("[name=theme-color]")].find((meta) => matchMedia(meta.media).matches).content,
]"""


def assert_painted(page, theme, mode):
    canvas = getattr(themes.every()[theme], mode)["canvas"]
    assert page.evaluate(BACKGROUND_AND_BAR) == [f"rgb{tuple(bytes.fromhex(canvas[1:]))}", canvas]


def assert_every_theme_is_legible(page):
    """A name that has no rule shows the colours of tokens.css, which must be the default theme's."""
    *variants, light, dark = page.evaluate(CONTRAST, [*themes.every(), "unknown"])

    assert len({each["colours"] for each in variants}) == 108 and not light["unpainted"]
    assert [light["colours"], dark["colours"]] == [each["colours"] for each in variants[:2]]
    assert [
        (each["theme"], each["mode"], each["pair"], each["contrast"])
        for each in variants
        if each["contrast"] < (7 if each["theme"] == "high-contrast" else 4.5)
    ] == []


def test_every_theme_is_legible_and_a_choice_shows_at_once_in_this_browser_only(server, open_page):
    page = open_page(server.start(), color_scheme="dark")
    page.goto("/appearance")
    assert_painted(page, "default", "dark")
    assert_every_theme_is_legible(page)

    for label, mode in (("Gruvbox", "dark"), ("Light", "light")):
        with page.expect_response("**/appearance"):
            page.get_by_role("radio", name=label, exact=True).check()
            assert_painted(page, "gruvbox", mode)
    assert_sound(page)
    page.goto("/projects")
    assert_painted(page, "gruvbox", "light")

    phone = open_page(server, PHONE)
    phone.goto("/appearance")
    expect(phone.get_by_role("radio", name="Default")).to_be_checked()
    assert_sound(phone)
