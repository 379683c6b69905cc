"""`fusion interview`. The server's engine runs the model, so each command returns at once."""

import click

from fusion.cli.common import (
    chosen_project,
    json_option,
    open_board,
    print_json,
    print_table,
    project_option,
    say,
    words,
)
from fusion.cli.workflow_options import workflow_options
from fusion.planning import breakdowns, documents, interviews, overview
from fusion.planning.models import Interview, Stage
from fusion.planning.schemas import MOST_QUESTIONS, USUAL_QUESTIONS, Answer, DraftChanges, NewInterview
from fusion.text import listed, one_line

id_argument = click.argument("interview_id", metavar="ID", type=click.IntRange(1))


@click.group()
def interview() -> None:
    """Turn a rough idea into a task, or a large task into subtasks."""
    open_board()


@interview.command()
@click.argument("idea", nargs=-1, required=True)
@click.option("--max-questions", default=USUAL_QUESTIONS, show_default=True, type=click.IntRange(0, MOST_QUESTIONS))
@workflow_options
@project_option
@json_option
def start(
    idea: tuple[str, ...], max_questions: int, within: dict[str, object], project: str | None, as_json: bool
) -> None:
    """Start from a rough idea. With `-`, it is read from standard input."""
    new = NewInterview.parse({"description": words(idea), "maxQuestions": max_questions, **within})
    _show(interviews.start(chosen_project(project), new), as_json)


@interview.command("list")
@project_option
@json_option
def list_interviews(project: str | None, as_json: bool) -> None:
    """List those that are under way."""
    chosen = chosen_project(project)
    found = documents.interviews(chosen, overview.listing(chosen, ended=False, limit=1000))
    if as_json:
        print_json(found)
    elif found:
        print_table((str(each["id"]), each["status"], one_line(each["headline"], 50), each["reason"]) for each in found)
    else:
        say("None is under way. Start one with `fusion interview start IDEA`.")


@interview.command()
@id_argument
@json_option
def show(interview_id: int, as_json: bool) -> None:
    """Show the open question, the draft or the subtasks."""
    _show(interviews.find(interview_id), as_json)


@interview.command()
@id_argument
@click.argument("text", nargs=-1)
@click.option("--option", "-o", "places", type=click.IntRange(1), multiple=True, help="An option's number.")
@click.option("--you-decide", is_flag=True, help="Leave it to the model.")
@json_option
def answer(interview_id: int, text: tuple[str, ...], places: tuple[int, ...], you_decide: bool, as_json: bool) -> None:
    """Answer the open question."""
    options = dict(enumerate((overview.open_question(interviews.find(interview_id)) or {}).get("options", []), 1))
    chosen = [options.get(place, str(place)) for place in places]
    given = Answer.parse({"chosen": chosen, "text": words(text), "youDecide": you_decide})
    _show(interviews.answer(interview_id, given), as_json)


@interview.command("break-down")
@click.argument("what", metavar="ID")
@json_option
def break_down(what: str, as_json: bool) -> None:
    """Have subtasks proposed for a task, such as FN-1, or for an interview's draft."""
    _show(breakdowns.of_draft(int(what), DraftChanges()) if what.isdecimal() else breakdowns.of_task(what), as_json)


@interview.command()
@id_argument
@json_option
def create(interview_id: int, as_json: bool) -> None:
    """Make the draft a task, or the subtasks tasks."""
    if interviews.find(interview_id).stage == Stage.SUBTASKS:
        _show(breakdowns.create_tasks(interview_id), as_json)
    else:
        _show(interviews.create_task(interview_id, DraftChanges()), as_json)


@interview.command()
@id_argument
@json_option
def enough(interview_id: int, as_json: bool) -> None:
    """End the questions and have the draft written."""
    _show(interviews.enough(interview_id), as_json)


@interview.command()
@id_argument
@json_option
def retry(interview_id: int, as_json: bool) -> None:
    """Try again after a failure."""
    _show(interviews.retry(interview_id), as_json)


@interview.command()
@id_argument
@json_option
def discard(interview_id: int, as_json: bool) -> None:
    """Discard it. A task that was being broken down goes on."""
    _show(interviews.discard(interview_id), as_json)


def _show(found: Interview, as_json: bool) -> None:
    shown = documents.interview(found)
    if as_json:
        print_json(shown)
        return
    say(f"Interview {found.id} ({'discarded' if found.discarded else shown['status']}): {found.headline}", bold=True)
    became = found.became or listed(found.tasks)
    if now := shown["reason"] or shown["activity"] or (became and f"It became {became}."):
        say(now)
    if shown["stage"] == Stage.QUESTION:
        print_table((f"  {place}.", option) for place, option in enumerate(found.questions[-1]["options"], 1))
    elif shown["stage"] == Stage.DRAFT:
        say(f"\n{found.description}")
    elif shown["stage"] == Stage.SUBTASKS:
        for each in found.subtasks:
            after = listed(list(map(str, each["dependencies"])))
            say(f"  {each['id']}. {each['title']}{after and f' (after {after})'}")
