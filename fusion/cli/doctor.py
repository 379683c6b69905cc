from dataclasses import asdict

import click

from fusion.cli.common import json_option, print_json, say
from fusion.operations.doctor import Health, examine

_COLOURS = {Health.OK: "green", Health.WARNING: "yellow", Health.FAILED: "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the database, git, the sandbox, the model, the disk and backups."""
    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            say(f"{finding.status:9}", fg=_COLOURS[finding.status], nl=False)
            say(f"{finding.check:10}{finding.message}")
    if as_json:
        print_json([asdict(finding) for finding in findings])
    if any(finding.status is Health.FAILED for finding in findings):
        raise SystemExit(1)
