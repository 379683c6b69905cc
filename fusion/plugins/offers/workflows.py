"""Plugins' node kinds, named ID.NAME, and their workflows, named ID:FILE."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, update_wrapper

from fusion.errors import BadInput
from fusion.pipeline.visit import Visit
from fusion.plugins import calls, context, marks, running, views
from fusion.plugins.instance import Failed, Instance
from fusion.text import clipped, one_line
from fusion.workflow.graph import Graph
from fusion.workflow.kinds import KINDS, Lane, NodeKind, Options
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait
from fusion.workflow.validation import validate

LONGEST_FEEDBACK = 20_000


def kinds_of(instance: Instance) -> dict[str, marks.Node]:
    found = {f"{instance.slug}.{mark.name}": mark for mark in instance.marked(marks.Node)}
    for name, mark in found.items():
        from fusion.designer import controls

        if not (issubclass(mark.options, Options) and "__dataclass_fields__" in vars(mark.options)):
            raise Failed(f"The options of {name} must be a frozen dataclass that extends sdk.Options.")
        declared: type = mark.options
        controls.of(declared)  # So that a type which no form can show fails now.
    return found


def publish_kinds(instances: Iterable[Instance]) -> None:
    """Kinds are known to the whole board. Each runs only in a project that has its plugin."""
    wanted = {name: mark for each in instances for name, mark in each.offered["nodeKinds"].items()}
    for name, mark in wanted.items():
        run = update_wrapper(partial(_visit), mark.function, assigned=("__doc__",), updated=())
        yields = ("success", "failure", *(f"outcome:{each}" for each in mark.outcomes))
        KINDS[name] = NodeKind(Lane.SLOT, run, options=mark.options, yields=yields)
    for name in [name for name in KINDS if "." in name and name not in wanted]:
        del KINDS[name]


def of(instance: Instance) -> dict[str, Graph]:
    found = {}
    for path in sorted((instance.context.folder / "workflows").glob("*.y*ml")):
        from fusion.designer import files

        try:
            graph = replace(files.read(path.read_bytes()), id=f"{instance.slug}:{files.slug(path.stem, 'workflow')}")
            validate(graph)
        except BadInput as problem:
            raise Failed(f"Its workflow {path.name} is wrong. {problem}") from None
        found[graph.id] = graph
    return found


def _visit(visit: Visit) -> Outcome:
    kind, run = visit.node.kind, visit.run
    instance = running.named(run.project.id, slug := kind.partition(".")[0])
    if not instance or not (mark := instance.offered["nodeKinds"].get(kind)):
        raise Hold(Ask.ERROR, f"This step needs {kind}. Enable the plugin {slug} in this project, and try again.")

    def shell(command: str) -> views.Ran:
        with calls.in_fusion():
            check = visit.do.command(command, int(mark.seconds) + 1, False)
        return views.Ran(check.passed, check.output)

    def work() -> views.Outcome:
        step = views.Step(task, visit.options(mark.options), visit.values, shell)
        if not isinstance(returned := instance.bound(mark, step=step)(), views.Outcome):
            raise TypeError("A node must return an sdk.Outcome")
        return views.Outcome(bool(returned.success), str(returned.note), returned.value and str(returned.value))

    task = context.seen(run.task)
    try:
        ended = instance.guarded(kind, work, mark.seconds, run.attempt.stop, allowed=(views.NotYet, Hold))
    except views.NotYet as later:
        raise Wait(one_line(instance.context.scrubbed(str(later.reason)), 300), max(later.seconds, 1)) from None
    note = instance.context.scrubbed(ended.note)
    patch = visit.keeping(note) | ({} if ended.success else {"feedback": clipped(note, LONGEST_FEEDBACK)})
    said = one_line(note, 500) or f"{visit.node.label} {'passed' if ended.success else 'failed'}."
    return Outcome(ended.success, said, value=ended.value, patch=patch)
