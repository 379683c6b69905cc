"""What an agent may do, by kind of action."""

from collections.abc import Iterable, Mapping
from enum import StrEnum


class Rule(StrEnum):
    """The stricter come later."""

    ALLOW = "allow"
    ASK = "ask"
    BLOCK = "block"


class Act(StrEnum):
    FILES = "files"
    COMMANDS = "commands"
    EXTERNAL = "external"
    TASKS = "tasks"
    DELEGATION = "delegation"
    STEERING = "steering"
    MAIL = "mail"


WORDS = {
    Act.FILES: "change files",
    Act.COMMANDS: "run commands",
    Act.EXTERNAL: "use outside tools",
    Act.TASKS: "create tasks",
    Act.DELEGATION: "delegate tasks",
    Act.STEERING: "steer tasks",
    Act.MAIL: "write to other agents",
}

# Work inside a task's sandbox is allowed, as for any task. What starts or redirects other work waits for a person.
USUAL = dict.fromkeys(Act, Rule.ALLOW) | dict.fromkeys((Act.TASKS, Act.DELEGATION, Act.STEERING), Rule.ASK)

UNSEEN = (Act.FILES, Act.COMMANDS, Act.EXTERNAL)
"""What an ACP agent can do with tools of its own, and need not ask Fusion about."""


def rule_for(permissions: Mapping[str, str], acts: Iterable[Act]) -> tuple[Rule, str]:
    """The strictest of their rules, and the words for the act that has it."""
    ruled = ((Rule(permissions.get(act, Rule.ASK)), WORDS[act]) for act in acts)
    return max(ruled, key=lambda pair: list(Rule).index(pair[0]), default=(Rule.ALLOW, ""))
