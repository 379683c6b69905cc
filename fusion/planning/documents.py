"""Interviews, to-do lists and imports as JSON, the same for the API and for `--json`."""

from collections.abc import Sequence

from fusion.planning import overview, shapes, todos
from fusion.planning.importing import Imported, Report
from fusion.planning.models import Interview, Todo, TodoList
from fusion.store.projects import Project
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill


def interviews(project: Project, rows: Sequence[Interview]) -> list[shapes.Interview]:
    stands = overview.standings(project, rows)
    return [
        fill(
            shapes.Interview,
            row,
            original=row.original_id,
            stage="discarded" if row.discarded else row.stage,
            status=stands[row.id].status,
            reason=stands[row.id].reason,
            activity=stands[row.id].activity,
            maxQuestions=row.most_questions,
            draft=fill(shapes.Draft, row) if row.description and not row.original_id else None,
            since=timestamp(row.since),
        )
        for row in rows
    ]


def interview(row: Interview) -> shapes.Interview:
    return interviews(row.project, [row])[0]


def todo_list(row: TodoList) -> shapes.TodoList:
    return fill(shapes.TodoList, row)


def todo_items(project: Project, rows: Sequence[Todo]) -> list[shapes.Todo]:
    cards, planned = todos.cards(project, rows), todos.being_planned(rows)
    return [
        fill(
            shapes.Todo,
            row,
            task={"id": card.id, "status": card.standing.status} if (card := cards.get(row.task_id)) else None,
            interviewId=row.interview_id if row.interview_id in planned else None,
        )
        for row in rows
    ]


def todo(row: Todo) -> shapes.Todo:
    return todo_items(row.list.project, [row])[0]


def imported(report: Report) -> shapes.ImportReport:
    return fill(shapes.ImportReport, report, rows=[_imported_row(each) for each in report.rows])


def _imported_row(each: Imported) -> shapes.ImportedRow:
    row = each.row
    return fill(
        shapes.ImportedRow,
        row,
        row=row.place,
        id=each.task_id,
        title=row.headline,
        dependencies=each.needs,
        isNew=each.is_new,
    )
