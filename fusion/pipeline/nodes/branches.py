from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Interval

from fusion.pipeline.visit import Visit
from fusion.text import listed
from fusion.workflow.graph import JOIN, SPLIT
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Outcome, Progress, Wait

Strands = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Join(Options):
    mode: Literal["all", "any", "quorum"] = option("How many branches must pass. The rest are then stopped.", "all")
    quorum: Annotated[int, Interval(ge=0)] = option("For the mode quorum.", 0)

    def __post_init__(self) -> None:
        if (self.mode == "quorum") != bool(self.quorum):
            raise ValueError("needs a quorum in the mode quorum, and only then")


@node_kind(SPLIT, Lane.SLOT, yields=())
def split(visit: Visit) -> Outcome:
    """Starts a branch for each of its edges, outcome:NAME. They run at once, each in its own worktree."""
    return Outcome(True, f"It splits into {listed(list(visit.graph.regions[visit.node.id].starts), 16)}.")


@node_kind(JOIN, Lane.SLOT, options=Join, yields=("success", "failure"))
def join(visit: Visit) -> Outcome:
    """Waits for a split's branches, and takes in the work of those that passed."""
    options, region, found = visit.options(Join), visit.graph.region_ending_at(visit.node.id), strands(visit)
    assert region, "validation gives every join a split"
    counting = len(region.starts) - len(named(found, Progress.SKIPPED))
    needed = min(counting, {"all": counting, "any": 1, "quorum": options.quorum}[options.mode])
    passed = (named(found, Progress.GATHERED) + named(found, Progress.PASSED))[:needed]
    failed = named(found, Progress.FAILED)
    if len(passed) == needed and len(found) == len(region.starts):
        clashed = next((name for name in passed if not visit.do.gather(name)), None)
        if not clashed:
            summaries = [visit.context.get("summary", ""), *(found[name]["summary"] for name in passed)]
            note = f"Passed: {listed(passed, 16)}." if passed else "Every branch was skipped."
            return Outcome(True, note, patch={"summary": together(summaries)})
        found[clashed]["state"] = Progress.CLASHED
    running = [found[name]["id"] for name in named(found, Progress.RUNNING)]
    # In the mode all, the rest may finish, so that everything that is wrong is told at once.
    if counting - len(failed) < needed and not (running and options.mode == "all"):
        return Outcome(False, f"Failed: {listed(failed, 16)}.", patch={"feedback": feedback(found), "strands": {}})
    for name, start in region.starts.items():
        if name not in found or found[name]["state"] == Progress.CLASHED:
            running.append(visit.do.start_strand(name, start, name, {"step": visit.context.get("step")}))
    raise Wait(f"Waiting for {listed(running, 16)}.")


def strands(visit: Visit) -> dict[str, dict[str, Any]]:
    return {name: dict(each) for name, each in (visit.context.get("strands") or {}).items()}


def named(found: Strands, *states: Progress) -> list[str]:
    return [name for name, each in found.items() if each["state"] in states]


def feedback(found: Strands) -> str:
    return together(found[name]["feedback"] for name in named(found, Progress.FAILED))


def together(texts: Iterable[str]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
