import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say
from fusion.harness.skills import catalog
from fusion.store.database import open_database


@click.command()
@project_option
@json_option
def skills(project: str | None, as_json: bool) -> None:
    """List the skills that were found, and the agents that get each."""
    open_database()
    found = catalog.of(chosen_project(project)).document()
    if as_json:
        print_json(found)
        return
    print_table([each["name"], ", ".join(each["agents"]) or "off", each["path"]] for each in found["skills"])
    if not found["skills"]:
        say("No skills yet. Commit one as .agents/skills/NAME/SKILL.md, or keep your own in ~/.agents/skills.")
    for warning in found["warnings"]:
        say(f"Warning: {warning}", err=True)
