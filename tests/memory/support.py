def put(board, name, content):
    """As an editor would."""
    path = board.repo.path / ".fusion/memory" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(board, name="MEMORY.md"):
    return board.ok("GET", f"/memory?file={name}")["content"]


def found(board, words):
    return [each["text"] for each in board.ok("GET", f"/memory/search?q={words}")]


def refusal(board, method, path="", **body):
    status, reply = board.call(method, f"/api/memory{path}", body)
    return status, reply.get("code")
