"""Verdicts with the notes and the evidence behind them."""

from collections.abc import Iterable, Mapping
from typing import Any

from fusion.missions import shapes
from fusion.missions.models import MissionTask, Verdict
from fusion.missions.progress import Part
from fusion.tasks.evidence import Check


def of(part: Part) -> list[shapes.Finding]:
    """For each assertion, as it stands now."""
    judges = {each.task_id: each for each in MissionTask.select().where(MissionTask.task.in_([*part.judges.values()]))}
    runs = _runs(judges.values())
    return [
        _finding(text, verdict, judges.get(part.judges.get(text, "")), runs) for text, verdict in part.verdicts.items()
    ]


def of_validation(link: MissionTask) -> list[shapes.Finding]:
    """What one validation found, whether or not it still counts."""
    runs = _runs([link])
    return [_finding(text, verdict, link, runs) for text, verdict in link.verdicts.items()]


def _finding(text: str, verdict: str | None, link: MissionTask | None, runs: Mapping[int, Check]) -> shapes.Finding:
    found = link.findings.get(text, {}) if link and verdict != Verdict.ERROR else {}
    return {
        "text": text,
        "verdict": Verdict(verdict) if verdict else None,
        "validation": link.task_id if link else None,
        "commit": link.commit if link and found else None,
        "notes": found.get("notes", ""),
        "evidence": [_evidence(each, runs.get(each.get("check"))) for each in found.get("evidence", ())],
    }


def _evidence(cited: Mapping[str, Any], run: Check | None) -> shapes.Evidence:
    return {
        "quote": cited["quote"],
        "file": cited.get("file"),
        "line": cited.get("line"),
        "command": run.command if run else None,
        "ending": run.ending if run else None,
        "output": run.output if run else None,
    }


def _runs(links: Iterable[MissionTask]) -> dict[int, Check]:
    cited = [each.get("check") for link in links for found in link.findings.values() for each in found["evidence"]]
    return {run.id: run for run in Check.select().where(Check.id.in_(list(filter(None, cited))))}
