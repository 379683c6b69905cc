"""What plugins add, a module for each sort. Each turns a plugin's marks into what Fusion's own registries hold."""

from fusion.memory import backends
from fusion.plugins import running
from fusion.plugins.instance import Failed, Instance
from fusion.plugins.offers import knowledge, routes, schedule, tools, workflows
from fusion.research import providers
from fusion.text import listed, one_line
from fusion.workflow import library


def gather(new: Instance) -> None:
    """Raises Failed if any of it is declared wrongly. The caller then publishes, whether or not it keeps `new`."""
    try:
        new.offered |= {
            "tools": tools.of(new),
            "routes": routes.of(new),
            "jobs": schedule.of(new),
            "nodeKinds": workflows.kinds_of(new),
            "researchProviders": knowledge.providers_of(new),
            "memoryBackends": knowledge.backends_of(new),
        }
        workflows.publish_kinds([*running.every(), new])
        new.offered["workflows"] = workflows.of(new)
    except Failed:
        raise
    except Exception as error:
        raise Failed(f"What it adds is declared wrongly: {one_line(str(error), 500)}") from None
    for other in (each for each in running.of(new.project_id) if each.id != new.id):
        if shared := other.offered["tools"].keys() & new.offered["tools"].keys():
            raise Failed(f"{other.manifest.name} has the tool {listed(sorted(shared))} too. Rename the function.")


def publish() -> None:
    workflows.publish_kinds(running.every())
    for sort, registry in (
        ("workflows", library.ADDED),
        ("researchProviders", providers.EVERY),
        ("memoryBackends", backends.EVERY),
    ):
        registry.set_added((each.project_id, each.offered[sort]) for each in running.every())
