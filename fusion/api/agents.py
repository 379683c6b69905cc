from flask import Blueprint, jsonify

from fusion.agents import assignments, documents, heartbeats, mail, notebook, overview, purse, roster
from fusion.agents.documents import (
    Agent,
    AgentDay,
    AgentInChart,
    AgentMemory,
    AgentPreset,
    EphemeralAgent,
    Heartbeat,
    ListedAgent,
    TaskAssignment,
)
from fusion.agents.models import find
from fusion.agents.schemas import AgentChanges, AgentMemoryText, Assign, Checkout, NewAgent, Release, Wake
from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.harness import transcript
from fusion.inputs import Query
from fusion.store.projects import Project
from fusion.tasks import documents as task_documents
from fusion.tasks import models as tasks
from fusion.tasks import shapes
from fusion.tasks.schemas import NewTask

routes = Blueprint("agents", __name__)


class AgentFilter(Query):
    q: str = ""
    include_ephemeral: bool = False


@routes.get("/agents")
def index(project: Project, query: AgentFilter) -> Paged[ListedAgent | EphemeralAgent]:
    """List a project's agents. With `includeEphemeral`, the workers of running tasks follow on the last page."""
    found = overview.listing(project, query.q, after=exchange.number("after"), limit=exchange.limit() + 1)
    shown: list[ListedAgent | EphemeralAgent] = [documents.listed(each) for each in found]
    if query.include_ephemeral and len(found) <= exchange.limit():
        return Paged(jsonify([*shown, *documents.workers(project)]).data)
    return exchange.paged(shown, [each.agent.id for each in found])


@routes.post("/agents")
def create(project: Project, body: NewAgent) -> Created[Agent]:
    """Add a standing agent."""
    return documents.agent(roster.create(project, body)), 201


@routes.get("/agents/presets")
def presets() -> list[AgentPreset]:
    """List the agents that one can start from."""
    return documents.all_presets()


@routes.get("/agents/org-tree")
def chart(project: Project) -> list[AgentInChart]:
    """Show who reports to whom, from those who report to the user."""
    return documents.chart(project)


@routes.get("/agents/<int:agent_id>")
def show(agent_id: int) -> Agent:
    """Show an agent."""
    return documents.agent(find(agent_id))


@routes.patch("/agents/<int:agent_id>")
def change(agent_id: int, body: AgentChanges) -> Agent:
    """Change an agent. A new model, policy or budget holds at once, also for work that is under way."""
    return documents.agent(roster.change(agent_id, body))


@routes.delete("/agents/<int:agent_id>")
def delete(agent_id: int) -> Agent:
    """Delete an agent. Its tasks wait for another. It can be restored."""
    return documents.agent(roster.delete(agent_id))


@routes.post("/agents/<int:agent_id>/<any(pause, resume, restore):verb>")
def act(agent_id: int, verb: str) -> Agent:
    """Pause an agent with its heartbeat and its tasks, resume it, or bring back one that was deleted."""
    return documents.agent(roster.PLAIN_VERBS[verb](agent_id))


@routes.post("/agents/<int:agent_id>/wake")
def wake(agent_id: int, body: Wake) -> Agent:
    """Ask for a heartbeat. If one is under way, another follows it."""
    return documents.agent(mail.prompt(agent_id, body.text))


@routes.post("/agents/<int:agent_id>/<any(cancel, retry):verb>")
def steer(agent_id: int, verb: str) -> Heartbeat:
    """Cancel an agent's heartbeat, or try one that has failed again."""
    return documents.one_run(heartbeats.VERBS[verb](find(agent_id).id))


@routes.get("/agents/<int:agent_id>/runs")
def history(agent_id: int) -> Paged[Heartbeat]:
    """List an agent's heartbeats, the newest first."""
    found = overview.history(find(agent_id), after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.run(each) for each in found], [each.run.id for each in found])


@routes.get("/agents/<int:agent_id>/runs/<int:run_id>")
def show_run(agent_id: int, run_id: int) -> Heartbeat:
    """Show a heartbeat."""
    return documents.one_run(heartbeats.find(find(agent_id), run_id))


@routes.get("/agents/<int:agent_id>/runs/<int:run_id>/logs")
def logs(agent_id: int, run_id: int) -> Paged[shapes.Entry]:
    """Read a heartbeat's transcript."""
    subject = heartbeats.find(find(agent_id), run_id).subject
    found = transcript.since(subject, exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([task_documents.entry(each) for each in found], [each.id for each in found])


@routes.get("/agents/<int:agent_id>/spend")
def spend(agent_id: int) -> list[AgentDay]:
    """List what an agent's heartbeats and tasks have cost, by day, for the last two months."""
    return [documents.day(each) for each in purse.by_day(find(agent_id))]


@routes.get("/agents/<int:agent_id>/memory")
def memory(agent_id: int) -> AgentMemory:
    """Read an agent's own memory."""
    return documents.memory(find(agent_id))


@routes.put("/agents/<int:agent_id>/memory")
def save_memory(agent_id: int, body: AgentMemoryText) -> AgentMemory:
    """Replace an agent's own memory."""
    notebook.save(agent := find(agent_id), body.content, body.version)
    return documents.memory(agent)


@routes.get("/agents/<int:agent_id>/tasks")
def assigned(agent_id: int) -> Paged[TaskAssignment]:
    """List the tasks that are assigned to an agent, the newest first."""
    found = overview.tasks_of(agent := find(agent_id), after=exchange.number("after"), limit=exchange.limit() + 1)
    shown = [documents.held(task, agent.id, since) for task, _, since in found]
    return exchange.paged(shown, [task.number for task, _, _ in found])


@routes.post("/agents/<int:agent_id>/tasks")
def create_task(agent_id: int, body: NewTask) -> Created[shapes.Task]:
    """Create a task that is the agent's from its first moment."""
    return task_documents.task(assignments.create(find(agent_id), body)), 201


@routes.get("/tasks/<task_id>/assignment")
def assignment(task_id: str) -> TaskAssignment:
    """Show whose a task is."""
    return documents.assignment(tasks.find(task_id))


@routes.post("/tasks/<task_id>/assign")
def assign(task_id: str, body: Assign) -> TaskAssignment:
    """Have a task run with an agent's identity, model, permissions and budget."""
    return documents.assignment(assignments.assign(task_id, body.agent_id, body.note))


@routes.post("/tasks/<task_id>/checkout")
def checkout(task_id: str, body: Checkout) -> TaskAssignment:
    """Take a task for one agent alone. 409 means that another has it, and trying again will not help."""
    return documents.assignment(assignments.checkout(task_id, body.agent_id))


@routes.post("/tasks/<task_id>/release")
def release(task_id: str, body: Release) -> TaskAssignment:
    """End a checkout. The task stays assigned. 409 means that another agent has it."""
    return documents.assignment(assignments.release(task_id, body.agent_id, force=body.force))
