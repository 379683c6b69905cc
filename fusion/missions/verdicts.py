"""What a validator hands in, and the engine's check that it saw each piece of evidence itself."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness.tools import Arguments
from fusion.inputs import Words
from fusion.missions.models import Verdict
from fusion.missions.schemas import MOST_ASSERTIONS
from fusion.repo.files import CommitFiles
from fusion.research import quotes
from fusion.tasks.evidence import Check
from fusion.text import listed, one_line, printable

_LOOKS_AT_NOTHING = re.compile(r"\s*(echo|printf|true|false|exit|:)(\s[^;&|<`$*?\n]*)?\s*")


class Citation(Arguments):
    run: str = Field("", max_length=40, description="The label in a command's result")
    file: str = Field("", max_length=1000, description="Or else the path of a committed file")
    quote: str = Field("", max_length=2000, description="Exact words from it. Empty only if it printed nothing")


class Judged(Arguments):
    assertion: int = Field(description="Its number")
    verdict: Literal["pass", "fail", "blocked"]
    notes: Words = Field(max_length=4000, description="What you saw. If blocked, what you need from the user")
    evidence: list[Citation] = Field(default_factory=list, max_length=8)


class SubmitVerdicts(Arguments):
    """Hand in one verdict for each assertion."""

    verdicts: list[Judged] = Field(max_length=MOST_ASSERTIONS)

    def body(self) -> str:
        return "\n".join(f"{each.assertion}. {each.verdict}: {each.notes}" for each in self.verdicts)


def checked(
    given: SubmitVerdicts, assertions: Sequence[str], runs: Mapping[str, Check], files: CommitFiles
) -> tuple[dict[str, str], dict[str, Any]]:
    """The verdicts and the findings, by assertion. Raises BadInput, for the agent, unless all of them stand."""
    numbers, wanted = Counter(each.assertion for each in given.verdicts), Counter(range(1, len(assertions) + 1))
    if odd := sorted((numbers - wanted) + (wanted - numbers)):
        raise BadInput(f"Give exactly one verdict for each of 1 to {len(assertions)}. Mend {listed([*map(str, odd)])}.")
    verdicts, findings, problems = dict[str, str](), {}, []
    for each in sorted(given.verdicts, key=lambda each: each.assertion):
        try:
            if not each.evidence and each.verdict != "blocked":
                raise BadInput(f"A {each.verdict} needs evidence.")
            evidence = [_seen(cited, each.verdict, runs, files) for cited in each.evidence]
        except BadInput as problem:
            problems.append(f"Assertion {each.assertion}: {problem}")
        else:
            text = assertions[each.assertion - 1]
            verdicts[text], findings[text] = each.verdict, {"notes": printable(each.notes), "evidence": evidence}
    if problems:
        raise BadInput("\n".join(["Nothing was recorded.", *problems]))
    return verdicts, findings


def _seen(cited: Citation, verdict: str, runs: Mapping[str, Check], files: CommitFiles) -> dict[str, Any]:
    if bool(cited.run) == bool(cited.file):
        raise BadInput("Each piece of evidence names either a run or a file.")
    if cited.file:
        if (path := cited.file.removeprefix("./")) not in files.names:
            raise BadInput(f"The commit has no file {one_line(path)}. To show that one is missing, run a command.")
        quote, line = _quoted(files.read(path).decode("utf-8-sig", "replace"), cited.quote, path)
        return {"file": path, "line": line, "quote": quote}
    if not (run := runs.get(cited.run.removeprefix("Run ").strip())):
        raise BadInput(f"No command has the label {cited.run}. Run it with the tool `run`.")
    if not run.tree:
        raise BadInput(f"Run {cited.run} changed tracked files, so it says nothing of the commit.")
    if _LOOKS_AT_NOTHING.fullmatch(run.command):
        raise BadInput(f"Run {cited.run} looks at nothing in the checkout.")
    if verdict == Verdict.PASS and not run.ending.startswith("exit code"):
        raise BadInput(f"Run {cited.run} {run.ending}, so it cannot show a pass.")
    is_silent = not (run.output.strip() or cited.quote.strip())
    return {"check": run.id, "quote": "" if is_silent else _quoted(run.output, cited.quote, f"Run {cited.run}")[0]}


def _quoted(source: str, quote: str, name: str) -> tuple[str, int]:
    """The source's own words, and their line. A few characters could be found anywhere, so they must be a line."""
    text = printable(source)
    if place := quotes.Quotable(text).find(quote):
        return text[place[0] : place[1]], text.count("\n", 0, place[0]) + 1
    for number, line in enumerate(text.split("\n"), 1):
        if quote.strip() and line.split() == quote.split():
            return line.strip(), number
    how = f"Quote a whole line, or whole words of {quotes.SHORTEST} characters or more."
    raise BadInput(f"{name} does not say “{one_line(quote, 80)}”. {how}")
