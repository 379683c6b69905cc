"""Tasks a minute with a model that takes two seconds a call, on one node and on three."""

from tests.cluster_proof.stage import CAPACITY

ROUNDS = 5
WANTED = 2.7


def run(board, options):
    board.begin()
    one = _rate(board, 1)
    yield f"One node, {CAPACITY} tasks at once", f"{one:.1f} a minute"
    board.join("desktop", "server")
    three = _rate(board, 3)
    yield "Three such nodes", f"{three:.1f} a minute"
    yield f"Ratio (wanted: {WANTED})", f"{three / one:.2f}"


def _rate(board, nodes):
    """After a round in which each node loads its libraries. From the first task's start to the last one's landing."""
    for seconds, count in ((0, CAPACITY * nodes), (2, CAPACITY * nodes * ROUNDS)):
        board.model.seconds = seconds
        board.api.set(enginePaused=True)
        board.add(count)
        board.api.set(enginePaused=False)
        took = board.await_landings(board.added)
    return 60 * count / took
