import re

from tests.support import TOKEN


def test_a_plain_form_chooses_a_theme_and_only_its_stylesheet_loads_even_when_signed_out(board):
    def choose(**fields):
        headers = {"Authorization": f"Bearer {TOKEN}", "Referer": "http://localhost/appearance"}
        return board.client.post("/appearance", data=fields, headers=headers)

    assert "/static/themes" not in board.page("/")
    assert choose(theme="nord", mode="dark").location == "/appearance"
    assert choose(theme="plaid", mode="dark").status_code == choose(theme="zen", mode="dim").status_code == 400

    login = board.client.get("/login").text
    [address] = re.findall(r'href="(/static/themes[^"]*)"', login)
    sheet = board.client.get(address)
    assert 'data-theme="nord" data-mode="dark"' in login and "immutable" in sheet.headers["Cache-Control"]
    assert re.findall(r'data-theme="(.*?)"', sheet.text) == ["nord"]
    assert board.client.get("/static/themes/plaid.css").status_code == 404

    board.client.set_cookie("fusion-appearance", "<plaid>.dim")
    assert 'data-theme="default" data-mode="system"' in board.page("/")
