"""Every setting, declared once. The form, the API, the CLI and validation follow from this class.

A value comes from the project, else the global settings, else the environment, else its default.
"""

import json
import os
import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args, get_origin

from annotated_types import Interval, MaxLen, Predicate
from peewee import CharField, CompositeKey, IntegerField, JSONField

from fusion.errors import BadInput
from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.store.shapes import AcpAgent, CronText, CustomProvider, Line, McpServer, Named, Pin, Prose
from fusion.text import camel, listed, one_line


class Source(StrEnum):
    DEFAULT = "default"
    ENVIRONMENT = "environment"
    REPOSITORY = "repository"
    GLOBAL = "global"
    PROJECT = "project"


@dataclass(frozen=True)
class About:
    group: str
    label: str
    help: str
    only: Source | None = None  # The one place it can be set, if not both.
    variable: str | None = None


def _setting(default: Any, group: str, label: str, help: str, **more: Any) -> Any:
    return field(default_factory=lambda: copy(default), metadata={"about": About(group, label, help, **more)})


def _starts_with_slash_or_tilde(path: str) -> bool:
    return path.startswith(("/", "~/"))


def _starts_with_https_or_http_and_has_no_path(url: str) -> bool:
    return not url or bool(re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?", url, re.ASCII | re.I))


Thinking = Literal["", "off", "low", "medium", "high"]
Dollars = Annotated[float, Interval(ge=0, le=10**9)]
Tokens = Annotated[int, Interval(ge=0, le=10**15)]
Lines = Annotated[tuple[Line, ...], MaxLen(100)]
Paths = Annotated[tuple[Annotated[Line, Predicate(_starts_with_slash_or_tilde)], ...], MaxLen(100)]

MODEL_LANES = ("planner", "executor", "reviewer", "conflict_fixer", "summariser")
_PROMPT_HELP = "Replaces its instructions. {default} stands for Fusion's own."


@dataclass(frozen=True)
class Settings:
    test_command: Line = _setting(
        "", "Landing", "Test command", "Must pass before anything lands. Without one, you decide on every landing."
    )
    setup_command: Line = _setting(
        "", "Landing", "Set-up command", "Installs dependencies in each new checkout. It may use the network."
    )
    preview_command: Line = _setting(
        "", "Landing", "Preview command", "Starts the dev server for a preview. It gets a free port as $PORT."
    )
    target_branch: Line = _setting("", "Landing", "Target branch", "Where finished tasks land.", only=Source.PROJECT)
    setup_inputs: Lines = _setting(
        (), "Landing", "Set-up's inputs", "Globs. Set-up runs again when these change. Left empty, Fusion works it out."
    )
    copy_files: Lines = _setting(
        (), "Landing", "Files to copy", "Untracked files, such as .env, that each checkout gets. Never committed."
    )
    auto_merge: bool = _setting(True, "Landing", "Land automatically", "Land reviewed, tested work without asking.")
    merge_strategy: Literal["direct", "pull-request"] = _setting(
        "direct", "Landing", "How new tasks land", "On the target here, or by a pull request on GitHub or GitLab."
    )
    pull_request_approval: Literal["review", "checks"] = _setting(
        "review", "Landing", "A pull request needs", "A person's review as well as passing checks, or the checks alone."
    )
    run_hooks: bool = _setting(True, "Landing", "Run commit hooks", "The repository's own, inside the sandbox.")
    strict_scope: bool = _setting(
        False, "Landing", "Strict file scope", "A change outside the plan's scope is sent back, and not only flagged."
    )
    push_after_landing: bool = _setting(
        False, "Landing", "Push after landing", "To the branch of the same name on its remote."
    )
    command_timeout: Annotated[int, Interval(ge=1, le=14_400)] = _setting(
        1800, "Landing", "Time limit, seconds", "For each run of the test or set-up command."
    )
    model: Line = _setting(
        "", "Agents", "Model", "Written provider:name. It plans, builds and reviews.", variable="FUSION_MODEL"
    )
    workflow: Line = _setting("builtin:coding", "Agents", "Workflow", "For new tasks that name none.")
    thinking: Thinking = _setting("", "Agents", "Thinking", "How hard models think, if they can be told.")
    fallback_model: Line = _setting("", "Agents", "Fallback model", "Used while the model is busy, down or refused.")
    max_concurrent: Annotated[int, Interval(ge=1, le=100)] = _setting(
        4, "Agents", "Tasks at once", "How many of a project's tasks may work at the same time."
    )
    pin: Pin = _setting(
        "", "Agents", "Pin to nodes", "A node's name or label. Left empty, any node that has it.", only=Source.PROJECT
    )
    max_turns: Annotated[int, Interval(ge=1, le=10_000)] = _setting(
        200, "Agents", "Turn limit", "Model calls an agent may make in one pass before the card waits for you."
    )
    silence_timeout: Annotated[int, Interval(ge=1, le=3600)] = _setting(
        300, "Agents", "Silence limit, seconds", "A model that sends nothing for this long is asked again."
    )
    require_plan_approval: bool = _setting(False, "Agents", "Approve plans", "Each plan waits for you before work.")
    engine_paused: bool = _setting(False, "Agents", "Pause the engine", "Running steps finish and no new one starts.")
    global_pause: bool = _setting(
        False, "Agents", "Pause everything", "Stops every project's agents now. Work is kept.", only=Source.GLOBAL
    )
    planner_model: Line = _setting("", "Model lanes", "Planner", "Left empty, the model.")
    planner_thinking: Thinking = _setting("", "Model lanes", "Planner's thinking", "")
    executor_model: Line = _setting("", "Model lanes", "Executor", "Left empty, the model.")
    executor_thinking: Thinking = _setting("", "Model lanes", "Executor's thinking", "")
    reviewer_model: Line = _setting("", "Model lanes", "Reviewer", "It also ranks races. Left empty, the model.")
    reviewer_thinking: Thinking = _setting("", "Model lanes", "Reviewer's thinking", "")
    conflict_fixer_model: Line = _setting("", "Model lanes", "Conflict fixer", "Left empty, the executor's.")
    conflict_fixer_thinking: Thinking = _setting("", "Model lanes", "Conflict fixer's thinking", "")
    summariser_model: Line = _setting(
        "", "Model lanes", "Summariser", "It shortens long conversations. Left empty, the agent's own."
    )
    summariser_thinking: Thinking = _setting("", "Model lanes", "Summariser's thinking", "")
    planner_prompt: Prose = _setting("", "Prompts", "Planner", _PROMPT_HELP)
    executor_prompt: Prose = _setting("", "Prompts", "Executor", _PROMPT_HELP)
    reviewer_prompt: Prose = _setting("", "Prompts", "Reviewer", _PROMPT_HELP)
    acp_agents: Named[AcpAgent] = _setting(
        {},
        "Other agents",
        "ACP agents",
        'Such as {"mine": {"command": ["my-agent", "--acp"]}}, for the model acp:mine.',
    )
    acp_permissions: Literal["allow", "ask", "deny"] = _setting(
        "allow", "Other agents", "Their permission requests", "They run in the sandbox whichever you choose."
    )
    custom_providers: Named[CustomProvider] = _setting(
        {},
        "Other agents",
        "Custom providers",
        'Such as {"lab": {"protocol": "openai-compatible", "url": "http://lab:8000/v1"}}, for the model lab:NAME.',
        only=Source.GLOBAL,
    )
    skills: Lines = _setting(
        (), "Skills and MCP", "Skills", "Patterns, in order: +path turns skills on, and -path off."
    )
    agent_skills: Named[Lines] = _setting(
        {}, "Skills and MCP", "Skills by agent", 'Narrows an agent to some names, as in {"reviewer": ["security"]}.'
    )
    mcp_servers: Named[McpServer] = _setting(
        {}, "Skills and MCP", "MCP servers", 'Each has a "command" or a "url". The executor gets their tools.'
    )
    memory_enabled: bool = _setting(True, "Memory", "Use memory", "Agents get notes, and tasks leave lessons.")
    memory_backend: Line = _setting("file", "Memory", "Backend", "file, readonly, qmd, or one that a plugin adds.")
    memory_compact_schedule: CronText = _setting("", "Memory", "Compaction", "In cron, such as 0 3 * * *. Empty: off.")
    memory_compact_size: Annotated[int, Interval(ge=100, le=500_000)] = _setting(
        20_000, "Memory", "Compact past, characters", "Scheduled compaction leaves a smaller MEMORY.md alone."
    )
    memory_extract_schedule: CronText = _setting("", "Memory", "Insight extraction", "In cron. Empty: off.")
    memory_dream_schedule: CronText = _setting("", "Memory", "Dreams", "In cron. Empty: off.")
    insights_schedule: CronText = _setting(
        "", "Insights", "Schedule", "A cron expression, such as 0 6 * * MON. Left empty, only when you ask."
    )
    research_enabled: bool = _setting(
        True, "Research", "Use research", "Off, agents get no research tool and no new run starts."
    )
    research_max_concurrent: Annotated[int, Interval(ge=1, le=20)] = _setting(
        3, "Research", "Runs at once", "In all projects together.", only=Source.GLOBAL
    )
    research_max_sources: Annotated[int, Interval(ge=1, le=50)] = _setting(20, "Research", "Sources a run", "")
    research_rounds: Annotated[int, Interval(ge=1, le=5)] = _setting(
        2, "Research", "Synthesis rounds", "A further round fills gaps and mends quotes that failed their check."
    )
    research_timeout: Annotated[int, Interval(ge=1, le=3600)] = _setting(
        300, "Research", "Seconds a run", "Time spent waiting to start does not count."
    )
    research_fetch_timeout: Annotated[int, Interval(ge=1, le=300)] = _setting(30, "Research", "Seconds a fetch", "")
    task_budget_dollars: Dollars = _setting(10.0, "Budgets", "Dollars a task", "Then its card waits for you.")
    task_budget_tokens: Tokens = _setting(20_000_000, "Budgets", "Tokens a task", "In and out, cached ones included.")
    daily_budget_dollars: Dollars = _setting(50.0, "Budgets", "Dollars a day", "For one project, until midnight.")
    daily_budget_tokens: Tokens = _setting(150_000_000, "Budgets", "Tokens a day", "For one project, until midnight.")
    overall_budget_dollars: Dollars = _setting(
        500.0, "Budgets", "Dollars a month", "For all projects together, in a calendar month.", only=Source.GLOBAL
    )
    overall_budget_tokens: Tokens = _setting(
        1_500_000_000, "Budgets", "Tokens a month", "For all projects together.", only=Source.GLOBAL
    )
    allow_network: bool = _setting(
        False, "Sandbox", "Allow the network", "For agents' commands and for tests.", only=Source.PROJECT
    )
    pass_env: Lines = _setting(
        (), "Sandbox", "Extra variables", "Names of the server's environment variables that commands may see."
    )
    readable_paths: Paths = _setting(
        (), "Sandbox", "Extra readable paths", "Toolchains or data that the sandbox would otherwise hide."
    )
    allow_unsandboxed: bool = _setting(
        False,
        "Sandbox",
        "Run without a sandbox",
        "Only where no sandbox works. Agents' commands can then do all that you can.",
        only=Source.GLOBAL,
    )
    public_url: Annotated[Line, Predicate(_starts_with_https_or_http_and_has_no_path)] = _setting(
        "",
        "Housekeeping",
        "Public address",
        "Where other devices reach Fusion, such as https://laptop.tailnet.ts.net.",
        only=Source.GLOBAL,
        variable="FUSION_PUBLIC_URL",
    )
    archive_after_hours: Annotated[int, Interval(ge=0, le=100_000)] = _setting(
        48, "Housekeeping", "Archive after, hours", "How long a card stays in Done. 0 means for ever."
    )
    min_free_disk_mb: Annotated[int, Interval(ge=0, le=10**9)] = _setting(
        500, "Housekeeping", "Free disk, MB", "With less, no task starts building.", only=Source.GLOBAL
    )
    backup_schedule: CronText = _setting(
        "0 3 * * *", "Housekeeping", "Backups", "A cron expression. Left empty, none is made.", only=Source.GLOBAL
    )
    backups_kept: Annotated[int, Interval(ge=0, le=1000)] = _setting(
        7, "Housekeeping", "Daily backups kept", "0 turns the daily backup off.", only=Source.GLOBAL
    )


FIELDS = {camel(each.name): each for each in fields(Settings)}
DEFAULTS = {camel(name): value for name, value in vars(Settings()).items()}
MODELS = [key for key in FIELDS if key.lower().endswith("model")]
SCHEDULES = [key for key, each in FIELDS.items() if each.type is CronText]
_GLOBAL = 0


class Setting(Row):
    scope = IntegerField()  # A project's id, or _GLOBAL.
    key = CharField()
    value = JSONField()

    class Meta:
        primary_key = CompositeKey("scope", "key")


@dataclass(frozen=True)
class Resolved:
    value: Any
    source: Source


def about(key: str) -> About:
    if key not in FIELDS:
        raise BadInput(f"There is no setting {one_line(key)}. `fusion settings` lists them.", "UNKNOWN_SETTING")
    declared: About = FIELDS[key].metadata["about"]
    return declared


def options(key: str) -> tuple[str, ...]:
    """The values that it can have, if they are few."""
    return get_args(FIELDS[key].type) if get_origin(FIELDS[key].type) is Literal else ()


def of(project: Project | None) -> Settings:
    return _settings(*_inputs(project))


def resolve(project: Project | None) -> Mapping[str, Resolved]:
    """Each setting's value and where it comes from, by camelCase key."""
    return _resolved(*_inputs(project))


_Stored = tuple[tuple[int, str, Any], ...]
_STORED = Prepared(
    lambda scope: (
        Setting.select(Setting.scope, Setting.key, Setting.value)
        .where(Setting.scope.in_([_GLOBAL, scope]))
        .order_by(Setting.scope, Setting.key)
    )
)
_VARIABLES = {key: variable for key in FIELDS if (variable := about(key).variable)}


def _inputs(project: Project | None) -> tuple[_Stored, str | None, tuple[str, ...]]:
    """They are read every time, so what follows from them can be kept."""
    stored = tuple(_STORED.run(project.id if project else _GLOBAL))
    return (
        stored,
        project.default_branch if project else None,
        tuple(os.environ.get(each, "") for each in _VARIABLES.values()),
    )


@lru_cache(64)
def _settings(*inputs: Any) -> Settings:
    return Settings(**{FIELDS[key].name: found.value for key, found in _resolved(*inputs).items()})


@lru_cache(64)
def _resolved(stored: _Stored, branch: str | None, variables: tuple[str, ...]) -> Mapping[str, Resolved]:
    found = {key: Resolved(value, Source.DEFAULT) for key, value in DEFAULTS.items()}
    found |= {
        key: Resolved(given, Source.ENVIRONMENT) for key, given in zip(_VARIABLES, variables, strict=True) if given
    }
    if branch is not None:
        found["targetBranch"] = Resolved(branch, Source.REPOSITORY)
    for scope, key, text in stored:
        value = Setting.value.python_value(text)
        found[key] = Resolved(
            tuple(value) if isinstance(value, list) else value, Source.PROJECT if scope else Source.GLOBAL
        )
    for aspect in ("model", "thinking"):  # The nearer source wins, even over a choice for one lane.
        for key in (camel(f"{lane}_{aspect}") for lane in MODEL_LANES):
            if found[aspect].source is Source.PROJECT and found[key].source is Source.GLOBAL:
                found[key] = Resolved("", Source.DEFAULT)
    return found


def parse(given: Mapping[str, object]) -> dict[str, Any]:
    """Check values from JSON, a form or the command line. None stays, and means "restore the default"."""
    from pydantic import TypeAdapter, ValidationError

    from fusion.inputs import explain

    values = {}
    for key, value in given.items():
        about(key)
        if isinstance(value, str):
            value = value.replace("\r\n", "\n").strip()
            if isinstance(DEFAULTS[key], dict):
                value = _from_json(key, value)
            elif isinstance(DEFAULTS[key], tuple):
                value = [item.strip() for item in value.replace(",", "\n").splitlines() if item.strip()]
        declared: Any = FIELDS[key].type
        try:
            values[key] = None if value is None else TypeAdapter(declared).validate_python(value)
        except ValidationError as error:
            raise BadInput(explain(error, key)) from None
    return values


def _from_json(key: str, text: str) -> object:
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{key} is not JSON: {error}.") from None


def save(project: Project | None, values: Mapping[str, Any]) -> None:
    """Store parsed values for the project, or globally."""
    with transaction():
        for key, value in values.items():
            if about(key).only is Source.PROJECT and not project:
                raise BadInput(f"{key} belongs to a project and cannot be set globally.")
            scope = project.id if project and about(key).only is not Source.GLOBAL else _GLOBAL
            Setting.delete().where(Setting.scope == scope, Setting.key == key).execute()
            if value is not None:
                Setting.insert(scope=scope, key=key, value=value).execute()
        if values:
            events.record("settings:changed", f"Changed {listed(list(values))}.", project.id if project else None)
