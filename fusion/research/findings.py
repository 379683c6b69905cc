"""A finding becomes a task, or enriches one. Either way the task gets it as a document, with its quotes and sources."""

from fusion.errors import BadInput, NotFound, WrongState
from fusion.research import documents, exports, runs
from fusion.research.documents import Finding
from fusion.research.models import ResearchRun
from fusion.research.schemas import FindingAsTask
from fusion.tasks import models, origins, writings
from fusion.tasks.models import Task
from fusion.tasks.origins import Cause
from fusion.tasks.schemas import NewTask
from fusion.text import one_line

AUTHOR = "research"


def make_task(run_id: int, number: int, wanted: FindingAsTask) -> tuple[Task, str, bool]:
    """The task, its document's key, and whether the task is new."""
    with runs.changing(run_id) as run:
        finding = _find(run, number)
        key = documents.key(run, finding)
        caveat = "" if finding["supported"] else " It is unsupported: check it before relying on it."
        pointer = f"The document `{key}` has this finding with its quotes and sources.{caveat}"
        description = f"{wanted.description or exports.escaped(finding['content'])}\n\n{pointer}"
        new = NewTask(title=wanted.title or finding["heading"], description=description, priority=wanted.priority)
        cause = Cause(AUTHOR, key, f"research run {run.id}, finding {number}", f"{run.path}#finding-{number}")
        task, is_new = origins.file(run.project, new, cause, trusted=wanted.start)
        if is_new:
            _attach(run, finding, task, f"Finding {number} became {task.id}.")
        elif task.deleted:
            raise WrongState(f"This finding became {task.id}, which has been deleted. Restore it.", "TASK_DELETED")
    return task, key, is_new


def enrich(run_id: int, number: int, task_id: str) -> tuple[Task, str, bool]:
    """The task, its document's key, and whether the document is new."""
    with runs.changing(run_id) as run:
        finding, task = _find(run, number), models.find(task_id)
        if task.archived:
            raise WrongState(f"{task.id} is archived. Unarchive it first.", "TASK_ARCHIVED")
        if task.project_id != run.project_id:
            raise BadInput(f"{task.id} is in another project than this research.")
        key = documents.key(run, finding)
        if is_new := all(each.key != key for each in writings.of(task)):
            _attach(run, finding, task, f"Finding {number} was added to {task.id}.")
    return task, key, is_new


def _find(run: ResearchRun, number: int) -> Finding:
    if not 1 <= number <= len(run.findings):
        raise NotFound(f"Run {run.id} has no finding {one_line(str(number), 20)}.", "FINDING_NOT_FOUND")
    return documents.findings(run)[number - 1]


def _attach(run: ResearchRun, finding: Finding, task: Task, text: str) -> None:
    key = documents.key(run, finding)
    writings.submit(task.id, key, exports.finding_in_markdown(run, finding), None, AUTHOR)
    runs.note(run, documents.GAVE, text, key=key, task=task.id)
