"""The Workflow tab of a task: the graph that it started with, and its way through it."""

from fusion.designer import trail
from fusion.tasks import board
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.web import workflow_drawing
from fusion.web.pages import Regions, part
from fusion.web.task_tabs import task_tab
from fusion.workflow import library


@task_tab("workflow", 95, follows_others=True)
def _workflow(task: Task, card: Card) -> Regions:
    strands = trail.strands_at_work(task)
    standing = [(task, card), *zip(strands, board.cards(task.project, strands), strict=True)]
    standing = [] if task.is_strand and task.outcome else standing  # It never came to the end at which it rests.
    way = trail.of(task, [(each, str(its.standing.status)) for each, its in standing])
    drawing = workflow_drawing.draw(task.graph, trail=way)
    now = next((each for each in library.every(task.project_id) if each.id == task.graph.id), None)
    return {"tab": part("workflows/parts.html", "task_tab", task, standing, now, drawing)}
