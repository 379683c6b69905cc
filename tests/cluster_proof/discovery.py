"""Another machine finds a board only while it announces itself, and is let in no more for having found it."""

import json
import subprocess


def run(board, options):
    def found():
        command = [*board.stage.machines["desktop"].inside, "fusion", "node", "discover", "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    board.begin()
    assert found() == []
    board.api.kill()
    board.api.serve("--host", board.api.host, "--announce")

    assert [(each["name"], each["url"]) for each in found()] == [("laptop", board.api.url)]
    assert board.api.call("GET", "/api/nodes", headers={})[0] == 401
    yield "Boards found by mDNS, without and with --announce", "0 and 1"
