"""What a person and the reviewer should be told about a change, whatever its author says of it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from fusion.pipeline import hooking, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Inspected
from fusion.repo import diffs
from fusion.tasks import scopes
from fusion.tasks.models import Size
from fusion.text import listed

LARGEST_PATCH = 5_000_000

_TEST_FILE = re.compile(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|Tests?\.\w+$")
_TEST = re.compile(
    r"""\s*(?:(?:async\s+)?def\s+(test\w*)|func\s+(Test\w+)|(?:it|test)(?:\.\w+)?\s*\(?\s*["'`](.+?)["'`]\s*(?:,|do\b)"""
    r"|(#\[(?:\w+::)?test\b|@Test\b))"
)
_SKIP = re.compile(
    r"pytest\.(mark\.)?(skip|xfail)|unittest\.(skip|expectedFailure)|\.skipTest\(|@skip|@Disabled|@Ignore\b|#\[ignore"
    r"|\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|test|describe)\s*\(|\bt\.Skip"
)


def inspect(run: Run) -> Inspected:
    workspace.latest(run)
    rejection = hooking.satisfy(run)
    git, base = run.repository.git, run.branch.base(run.head)
    files = diffs.changed_files(git, base, run.head)
    paths = dict.fromkeys(path for file in files for path in (file.old_path, file.path))
    outside = [path for path in paths if run.task.scope and not any(scopes.covers(e, path) for e in run.task.scope)]
    gone = [
        file.old_path for file in files if _is_test(file.old_path) and (file.status == "D" or not _is_test(file.path))
    ]
    flags = [f"Outside the plan's file scope: {listed(outside)}."] if outside else []
    flags += [f"Deletes test files: {listed(gone)}."] if gone else []
    flags += weakened_tests(diffs.patch(git, base, run.head, limit=LARGEST_PATCH).text, but_for=gone)
    size = Size(len(files), sum(file.added or 0 for file in files), sum(file.removed or 0 for file in files))
    with run.editing() as task:
        task.flags, task.size = flags, asdict(size) if files else {}
    return Inspected(rejection, outside, flags, run.repository.trees(run.head)[0])


def weakened_tests(patch: str, but_for: list[str]) -> Iterator[str]:
    """A test or a skip that was only moved cancels out."""
    tests, skips = Counter[str](), Counter[str]()
    places: dict[str, str] = {}
    for path, sign, line in _changed_lines(patch):
        if found := _TEST.match(line):
            name = next(filter(None, found.groups()))
            tests[name] -= sign * (sign > 0 or path not in but_for)
        if _SKIP.search(line):
            skips[line.strip()] += sign
            places[line.strip()] = path if sign > 0 else places.get(line.strip(), path)
    if removed := list(+tests):
        yield f"Removes or renames tests: {listed(removed)}."
    if skipped := list(dict.fromkeys(places[line] for line in +skips)):
        yield f"Skips tests in {listed(skipped)}."


def _changed_lines(patch: str) -> Iterator[tuple[str, int, str]]:
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        header, _, hunks = section.partition("\n@@ ")
        names = re.findall(r'^(?:---|\+\+\+) "?[ab]/(.*?)"?\t?$', header, re.MULTILINE)
        for line in hunks.split("\n")[1:]:
            if line[:1] in ("+", "-") and len(line) < 1000:
                yield names[-1], 1 if line[0] == "+" else -1, line[1:]


def _is_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))
