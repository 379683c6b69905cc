"""The short cuts past Peewee's query writer give what the long way gives."""

import pytest
from peewee import EXCLUDED, Context, fn

from fusion.engine.jobs import Job
from fusion.store.database import db
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.tasks.models import Dependency, Task


def test_columns_are_written_exactly_as_peewee_writes_them(monkeypatch):
    other = Task.alias("other")
    needed = Dependency.select().join(Task, on=Dependency.needs).where(Dependency.task == Job.subject)
    queries = [
        Task.select().join(Project).where(~Project.removed, Task.context["a"] == 1).order_by(Task.number.desc()),
        Task.select(Task.id, other.id).join(other, on=other.reverts == Task.id).group_by(Task.column),
        Task.select(Task.id) | Job.select(Job.subject).where(Job.subject.in_(Task.select())),
        Job.update(blocked=fn.EXISTS(needed), rank=Job.rank + 1).where(Job.lane != "").returning(Job.id),
        Job.insert(kind="a").on_conflict(conflict_target=[Job.id], update={Job.rank: Job.rank + EXCLUDED.rank}),
        Job.insert_from(Task.select(Task.id), [Job.subject]),
        Job.delete().where(fn.EXISTS(needed)),
        *Job._meta.fields_to_index(),
    ]
    quick = [db.get_sql_context().parse(query) for query in queries]
    monkeypatch.setattr(db.obj, "context_class", Context)

    assert quick == [db.get_sql_context().parse(query) for query in queries]


def test_a_prepared_query_takes_new_values_each_time_and_gives_rows_as_peewee_does(database):
    for subject in ("it's", "b"):
        Job.create(kind="one", subject=subject, run_at=len(subject))
    query = Prepared(lambda at, kind: Job.select().where(Job.kind == kind, ~Job.blocked, Job.run_at.between(0, at)))

    assert [len(query.rows(*values)) for values in ((9, "one"), (1, "one"), (9, "' OR ''='"))] == [2, 1, 0]
    assert Job.get_by_id("1").__data__ == Job.get(Job.id == 1).__data__ and Job.get_by_id(1).blocked is False
    assert not Job.get_by_id(1).is_dirty() and Job.with_id(3) is Job.with_id(None) is None
    with pytest.raises(Job.DoesNotExist):
        Job.get_by_id(3)
