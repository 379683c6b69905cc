import time
from collections.abc import Sequence

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say
from fusion.harness.spending import Allowance
from fusion.store.database import open_database
from fusion.text import dollars
from fusion.usage import documents, report, words
from fusion.usage.landings import Performance
from fusion.usage.report import Report
from fusion.usage.totals import Total


@click.command()
@click.option(
    "--days", type=click.IntRange(1, report.MOST_DAYS), default=report.USUAL_DAYS, help="How many, ending today."
)
@project_option
@json_option
def usage(days: int, project: str | None, as_json: bool) -> None:
    """Show spend and tokens, how each model's tasks went, and providers' rate limits."""
    open_database()
    found = report.of(chosen_project(project), days, time.time())
    if as_json:
        print_json(documents.usage(found))
    else:
        _print(found)


def _print(found: Report) -> None:
    print_table([_cap("Today", found.caps.today), _cap("This month, all projects", found.caps.month)])
    if not found.total.calls:
        say(f"\nNo model has been called since {found.days[0].name}.")
    groups = {"Day": [*found.days, found.total], "Model": found.models, "Agent": found.agents, "Task": found.tasks}
    for title, totals in groups.items():
        heads = (title, "Cost", "Calls", "Tokens in", "Cached", "Tokens out")
        _section(heads, [_amounts(each) for each in totals if each.calls])
    _section(("Model", "Landed", "First pass", "Cost a task", "Cycle time"), [*map(_results, found.performance)])
    _section(
        ("Model", "Limit", "Left", "As of"),
        [
            (f"{each.provider}:{each.model}", each.name, words.left(each), time.ctime(each.seen_at))
            for each in found.windows
        ],
    )


def _section(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        say()
        print_table([heads, *rows])


def _cap(label: str, used: Allowance) -> Sequence[str]:
    spent = f"{words.cost(used.dollars, used.unpriced_calls)} of {dollars(used.dollar_cap)}"
    return label, spent, f"{words.tokens(used.tokens)} of {words.tokens(used.token_cap)} tokens"


def _amounts(total: Total) -> Sequence[str]:
    tokens = words.tokens(total.input_tokens), words.percent(total.cache_hit_rate), words.tokens(total.output_tokens)
    return total.name, words.cost(total.cost, total.unpriced_calls), f"{total.calls:,}", *tokens


def _results(each: Performance) -> Sequence[str]:
    cost = words.cost(each.cost_per_task, each.unpriced_calls)
    return each.model, f"{each.landed:,}", words.percent(each.first_pass_rate), cost, words.duration(each.cycle_seconds)
