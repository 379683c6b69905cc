"""What the doors accept for terminals, scripts and previews."""

from fusion.inputs import Input
from fusion.store.projects import Project
from fusion.workbench import spots


class Where(Input):
    task: str | None = None

    def spot(self, project: Project) -> spots.Spot:
        return spots.pick(project, self.task)


class NewScript(Input):
    name: str
    command: str
    replace: bool = False
