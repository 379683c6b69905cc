from typing import BinaryIO

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say
from fusion.cli.workflow_options import workflow_options
from fusion.text import listed, one_line


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--format", "file_format", type=click.Choice(["csv", "json", "markdown"]), help="Default: found out.")
@click.option("--dry-run", is_flag=True, help="Check the file and show its tasks, but change nothing.")
@click.option("--start", is_flag=True, help="Let agents start on them. Otherwise they arrive paused.")
@workflow_options
@project_option
@json_option
def import_tasks(
    file: BinaryIO,
    file_format: str | None,
    dry_run: bool,
    start: bool,
    within: dict[str, object],
    project: str | None,
    as_json: bool,
) -> None:
    """Add the tasks of a CSV, JSON or Markdown checklist file, or of standard input with `-`."""
    from fusion.planning import documents, importing, task_files
    from fusion.tasks.schemas import Within

    reading = task_files.read(file.read(task_files.LARGEST_FILE + 1), getattr(file, "name", ""), file_format)
    report = importing.load(chosen_project(project), reading, dry_run=dry_run, start=start, usual=Within.parse(within))
    if as_json:
        print_json(documents.imported(report))
        return
    print_table(
        (
            each.task_id or each.row.place,
            "already here" if not each.is_new else "done" if each.row.done else each.row.priority,
            one_line(each.row.headline, 70),
            f"after {listed(each.needs)}" if each.needs else "",
        )
        for each in report.rows
    )
    say("\n".join([*report.notes, report.summary]))
    if not (dry_run or start) and any(each.is_new and not each.row.done for each in report.rows):
        say("Start one with `fusion task unpause ID`, or all by running this again with --start.")
