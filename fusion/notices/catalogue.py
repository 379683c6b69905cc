"""What a receiver can ask for, in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    label: str
    usual: bool = False  # A new receiver gets it unless it says otherwise.


@dataclass(frozen=True)
class Telling:
    """How one kind of event is told."""

    topic: str
    headline: str  # It follows the task's id, if the event is about a task. A `title` in the event's data follows it.
    path: str = "/"
    """The page to open, unless it is about a task or its data has a `path`. `{id}` is what its subject ends in."""
    is_an_ask: bool = False  # It is no news once the task has stopped waiting.


TOPICS = {
    "needs-you": Topic("A card needs you", usual=True),
    "failed": Topic("A card fails", usual=True),
    "landed": Topic("A card lands", usual=True),
    "messages": Topic("A workflow sends a message", usual=True),
    "trouble": Topic("A routine, backup, push, forge, plugin or receiver fails", usual=True),
    "research": Topic("Research ends", usual=True),
    "created": Topic("A card is created"),
    "comments": Topic("A card gets a comment"),
    "interviews": Topic("An interview waits for you"),
    "routines": Topic("A routine's run ends"),
    "forges": Topic("A pull request opens, or an issue is closed"),
    "alerts": Topic("An alert is resolved or comes back"),
    "insights": Topic("A look for insights ends"),
    "missions": Topic("A mission needs you, or is complete", usual=True),
    "agents": Topic("An agent writes to you, asks for approval or stops", usual=True),
}

TELLINGS = {
    "task:waiting": Telling("needs-you", "needs you", is_an_ask=True),
    "task:failed": Telling("failed", "failed", is_an_ask=True),
    "task:landed": Telling("landed", "landed"),
    "task:notice": Telling("messages", "has a message"),
    "backup:failed": Telling("trouble", "The backup failed", "/diagnostics"),
    "project:unpushed": Telling("trouble", "Landed work is not pushed", "/inbox"),
    "schedule:failed": Telling("trouble", "A schedule failed", "/audit"),
    "notice:failing": Telling("trouble", "A receiver does not get its notices", "/notices"),
    "routine:failing": Telling("trouble", "A routine fails"),
    "plugin:failed": Telling("trouble", "A plugin failed"),
    "forge:failed": Telling("trouble", "GitHub or GitLab refuses Fusion", "/issues?projectId={project}"),
    "issue:unclosed": Telling("trouble", "left its issue open"),
    "memory:failed": Telling("trouble", "Work on the memory failed", "/memory?projectId={project}"),
    "signal:held": Telling("trouble", "Alerts are held back", "/signals?projectId={project}&outcome=held"),
    "research:completed": Telling("research", "Research is ready", "/research/{id}"),
    "research:failed": Telling("research", "Research failed", "/research/{id}"),
    "research:timed_out": Telling("research", "Research ran out of time", "/research/{id}"),
    "routine:succeeded": Telling("routines", "A routine succeeded"),
    "routine:failed": Telling("routines", "A routine failed"),
    "pull:opened": Telling("forges", "is ready for review"),
    "pull:withdrawn": Telling("forges", "was withdrawn from review"),
    "issue:closed": Telling("forges", "closed its issue"),
    "signal:resolved": Telling("alerts", "has its alert resolved"),
    "signal:returned": Telling("alerts", "has its alert back"),
    "insights:found": Telling("insights", "Insights are ready", "/insights/runs/{id}"),
    "insights:failed": Telling("insights", "The look for insights failed", "/insights/runs/{id}"),
    "task:created": Telling("created", "was created"),
    "task:comment": Telling("comments", "has a comment"),
    "interview:asked": Telling("interviews", "An interview has a question", "/interviews"),
    "interview:drafted": Telling("interviews", "An interview has a draft", "/interviews"),
    "interview:proposed": Telling("interviews", "A breakdown is ready", "/interviews"),
    "mission:waiting": Telling("missions", "A mission needs you", "/missions/{id}"),
    "mission:completed": Telling("missions", "A mission is complete", "/missions/{id}"),
    "mail:received": Telling("agents", "An agent wrote to you", "/inbox"),
    "agent:asked": Telling("agents", "An agent asks for approval", "/inbox"),
    "heartbeat:failed": Telling("agents", "An agent has stopped", "/inbox"),
}


def usual() -> list[str]:
    return [name for name, topic in TOPICS.items() if topic.usual]


def kinds(chosen: Iterable[str]) -> tuple[str, ...]:
    """The kinds of event that these topics and exact kinds stand for."""
    names = set(chosen)
    of_topics = {kind for kind, telling in TELLINGS.items() if telling.topic in names}
    return tuple(sorted(of_topics | (names - TOPICS.keys())))
