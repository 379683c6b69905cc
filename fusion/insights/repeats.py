"""Storing findings so that a repeat updates the row that it repeats."""

import re
import time
import unicodedata
from collections.abc import Container, Sequence

from fusion.insights.findings import Finding
from fusion.insights.models import Insight, InsightStatus
from fusion.store.projects import Project

MOST_FINGERPRINTS = 20
MOST_TASKS = 20
ALIKE = 0.6  # The share of their words that two titles have in common.

Wording = tuple[int, set[str], set[str]]  # An insight's id, the words of one of its titles, and its evidence.

_FILLERS = re.compile("an?|the|is|are|was|were|be|been|has|have|do|does|of|in|on|at|to|for|by|and|that|its?|s")
_ENDING = re.compile(r"(?<=\w{3})(ies|ied|ing|ed|es|e|y|(?<!s)s)$")


def recognised(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """Each once, and `known` if it repeats a row. This needs no lock: only the project's one run writes wordings."""
    columns = (Insight.id, Insight.fingerprints, Insight.files, Insight.tasks, Insight.quotes)
    rows = list(Insight.select(*columns).where(Insight.project == project))
    by_title = {each: row.id for row in rows for each in row.fingerprints}
    wordings = [(row.id, set(each.split()), _evidence(row)) for row in rows for each in row.fingerprints]
    named = [each.known or by_title.get(fingerprint(each.title)) for each in findings]
    distinct: dict[int | str, Finding] = {}
    for finding, known in zip(findings, named, strict=True):
        # Two that one run tells apart stay apart, however alike they are.
        known = known or _most_alike(finding, wordings, taken={*named, *distinct})
        distinct.setdefault(known or fingerprint(finding.title), finding.model_copy(update={"known": known}))
    return list(distinct.values())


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
        row.tasks = list(dict.fromkeys([*finding.tasks, *row.tasks]))[
            :MOST_TASKS
        ]  # Files change, and history does not.
    row.save()
    return row.id


def fingerprint(title: str) -> str:
    """The same whatever the title's case, punctuation, order of words, fillers and English endings."""
    folded = unicodedata.normalize("NFKC", title).casefold()
    words = re.findall(r"\w+", re.sub("n['\N{RIGHT SINGLE QUOTATION MARK}]t\\b", " not", folded))
    return " ".join(sorted({_ENDING.sub("", word) for word in words if not _FILLERS.fullmatch(word)})) or folded


def _most_alike(finding: Finding, wordings: Sequence[Wording], taken: Container[object]) -> int | None:
    """A title that is only alike must share evidence too."""
    words, cited = set(fingerprint(finding.title).split()), _evidence(finding)
    likenesses = (
        (len(words & theirs) / len(words | theirs), number)
        for number, theirs, evidence in wordings
        if number not in taken and cited & evidence
    )
    likeness, best = max(likenesses, default=(0, None))
    return best if likeness >= ALIKE else None


def _evidence(of: Finding | Insight) -> set[str]:
    return {*(dict(place)["path"] for place in of.files), *of.tasks, *of.quotes}
