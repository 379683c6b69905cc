"""Interviews, to-do lists and imports as JSON, the same for the API and for `--json`."""

from collections.abc import Sequence

from fusion.planning import overview, todos
from fusion.planning.importing import Report
from fusion.planning.models import Interview, Todo, TodoList
from fusion.store.projects import Project
from fusion.tasks.documents import Document, timestamp


def interviews(project: Project, rows: Sequence[Interview]) -> list[Document]:
    stands = overview.standings(project, rows)
    return [
        {
            "id": row.id,
            "projectId": row.project_id,
            "headline": row.headline,
            "idea": row.idea,
            "original": row.original_id,
            "stage": "discarded" if row.discarded else row.stage,
            "status": stands[row.id].status,
            "reason": stands[row.id].reason,
            "activity": stands[row.id].activity,
            "maxQuestions": row.most_questions,
            "questions": row.questions,
            "draft": _draft(row),
            "subtasks": row.subtasks,
            "tasks": row.tasks,
            "since": timestamp(row.since),
        }
        for row in rows
    ]


def interview(row: Interview) -> Document:
    return interviews(row.project, [row])[0]


def todo_list(row: TodoList) -> Document:
    return {"id": row.id, "projectId": row.project_id, "name": row.name, "deleted": row.deleted}


def todo_items(project: Project, rows: Sequence[Todo]) -> list[Document]:
    cards, planned = todos.cards(project, rows), todos.being_planned(rows)
    return [
        {
            "id": row.id,
            "listId": row.list_id,
            "text": row.text,
            "done": row.done,
            "deleted": row.deleted,
            "task": {"id": card.id, "status": card.standing.status} if (card := cards.get(row.task_id)) else None,
            "interviewId": row.interview_id if row.interview_id in planned else None,
        }
        for row in rows
    ]


def todo(row: Todo) -> Document:
    return todo_items(row.list.project, [row])[0]


def imported(report: Report) -> Document:
    rows = [
        {
            "row": each.row.place,
            "id": each.task_id,
            "title": each.row.headline,
            "priority": each.row.priority,
            "done": each.row.done,
            "dependencies": each.needs,
            "isNew": each.is_new,
        }
        for each in report.rows
    ]
    return {"dryRun": report.dry_run, "summary": report.summary, "notes": report.notes, "rows": rows}


def _draft(row: Interview) -> Document | None:
    has_one = row.description and not row.original_id
    return {"title": row.title, "description": row.description, "priority": row.priority} if has_one else None
