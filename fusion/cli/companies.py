"""`fusion agent import` and `fusion agent export`."""

from pathlib import Path

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say
from fusion.text import counted


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Report, and change nothing.")
@click.option("--skip-existing", is_flag=True, help="What the project has already is skipped, and does not fail.")
@project_option
@json_option
def load(path: Path, dry_run: bool, skip_existing: bool, project: str | None, as_json: bool) -> None:
    """Import a company from a folder, an archive or one file. It exits with 1 if any part fails."""
    from fusion.companies import bundles, importing

    files = bundles.from_path(path)
    report = importing.load(chosen_project(project), files, dry_run=dry_run, skip_existing=skip_existing)
    if as_json:
        print_json(report)
    else:
        groups = {"created": report["created"], "skipped": report["skipped"], "failed": report["failed"]}
        print_table((how, one["kind"], one["slug"], one["reason"]) for how, parts in groups.items() for one in parts)
        totals = ", ".join(f"{len(parts)} {how}" for how, parts in groups.items())
        ending = "This was a dry run: nothing has changed." if dry_run else "Imported agents start paused."
        say("\n".join([*report["warnings"], f"{totals}. {ending}"]))
    if report["failed"]:
        raise SystemExit(1)


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@project_option
def export(path: Path, project: str | None) -> None:
    """Write the agents as a company, to a new folder or a .zip."""
    from fusion.companies import bundles, exporting

    bundles.save(files := exporting.files(chosen_project(project)), path)
    say(f"Wrote {counted(len(files), 'file')} to {path}.")
