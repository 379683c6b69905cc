"""The repository's docs and code, as committed on the target branch."""

import re

from fusion.repo.files import CommitFiles
from fusion.research import passages
from fusion.research.providers.provider import Hit, Inquiry, Provider

_GENERATED = [f":!{glob}" for glob in ("*.lock", "*-lock.*", "*.min.*", "*.map", "*.svg", "*node_modules/*")]


def search(inquiry: Inquiry) -> list[Hit]:
    files = inquiry.files
    counts = [_lines_with(files, term) for term in passages.terms([*inquiry.queries, inquiry.question])]
    return [
        Hit(f"{files.commit[:12]}:{path}", path, files.read(path).decode(errors="replace"))
        for path in passages.ranked(counts)[: inquiry.most]
    ]


def _lines_with(files: CommitFiles, term: str) -> dict[str, int]:
    reply = files.git.attempt(
        "grep", "-zciFI", "--no-textconv", "-e", term, files.commit, "--", *_GENERATED, timeout=60
    )
    found = re.findall(f"{files.commit}:([^\0]+)\0(\\d+)", reply.text)
    return {path: int(count) for path, count in found if "\N{REPLACEMENT CHARACTER}" not in path}


PROVIDER = Provider("local", "This repository", search, private=True)
