"""Storing findings so that a repeat updates the row that it repeats."""

import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from fusion.insights.findings import Finding
from fusion.insights.models import Insight, InsightStatus
from fusion.store.projects import Project

MOST_FINGERPRINTS = 20
MOST_TASKS = 20

_WORD = re.compile(r"\w+(?:[./]\w+)*[+#]*")  # A path is one word.
_FILLERS = re.compile("an?|the|is|are|was|were|be|been|has|have|do|does|that|its?|s|still|yet")
_ENDING = re.compile(r"(?<=\w{3})(ies|ied|ing|ed|es|e|y|(?<!s)s)$")


def recognised(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """Each once, and `known` if it repeats a row. This needs no lock: only the project's one run writes wordings.

    One word can be all that tells two findings apart, so only the model may say that different words mean the same.
    """
    by_title: dict[str, list[Insight]] = defaultdict(list)
    for row in Insight.select(Insight.id, Insight.fingerprints, Insight.files).where(Insight.project == project):
        for each in row.fingerprints:
            by_title[each].append(row)
    distinct: list[Finding] = []
    for finding in sorted(findings, key=lambda each: not each.known):
        title = fingerprint(finding.title)
        if any(fingerprint(each.title) == title and not _are_apart(finding, each) for each in distinct):
            continue
        candidates = [finding.known, *(row.id for row in by_title[title] if not _are_apart(finding, row))]
        taken = {None, *(each.known for each in distinct)}  # Two that one run tells apart stay apart.
        known = next((each for each in candidates if each not in taken), None)
        distinct.append(finding.model_copy(update={"known": known}))
    return distinct


def store(project: Project, finding: Finding) -> int:
    """The caller holds the transaction."""
    row = Insight.get_by_id(finding.known) if finding.known else Insight(project=project)
    row.times_found, row.last_found_at = row.times_found + 1, time.time()
    row.fingerprints = list(dict.fromkeys([fingerprint(finding.title), *row.fingerprints]))[:MOST_FINGERPRINTS]
    if row.status == InsightStatus.ARCHIVED and _evidence(finding) - _evidence(row):
        row.status = InsightStatus.NEW
    if row.status not in (InsightStatus.DISMISSED, InsightStatus.ARCHIVED):
        for name, value in finding.model_dump(exclude={"known", "tasks"}).items():
            setattr(row, name, value)
        # Files change, and history does not.
        row.tasks = list(dict.fromkeys([*finding.tasks, *row.tasks]))[:MOST_TASKS]
    row.save()
    return row.id


def fingerprint(title: str) -> str:
    """The same whatever the title's case, punctuation, fillers and English endings."""
    folded = unicodedata.normalize("NFKC", title).casefold()
    words = _WORD.findall(re.sub("n['\N{RIGHT SINGLE QUOTATION MARK}]t\\b", " not", folded))
    telling = (word for word in words if not _FILLERS.fullmatch(word))
    return " ".join(_ENDING.sub("", word) if word.isalpha() else word for word in telling) or folded


def _are_apart(one: Finding, other: Finding | Insight) -> bool:
    """A title such as "Errors are swallowed" can be true of many files."""
    return bool(one.files and other.files) and _paths(one).isdisjoint(_paths(other))


def _paths(of: Finding | Insight) -> set[str]:
    return {dict(place)["path"] for place in of.files}


def _evidence(of: Finding | Insight) -> set[str]:
    return {*_paths(of), *of.tasks, *of.quotes}
