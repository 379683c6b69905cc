"""Queries that run at every step of every task. Peewee takes far longer to write one than SQLite to run it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from peewee import Value

from fusion.store import sql


@dataclass(frozen=True)
class _Slot:
    number: int


class Prepared:
    """A function that builds a query, called once. Its arguments stand for strings, numbers or None, given later."""

    def __init__(self, build: Callable[..., Any]) -> None:
        self._query = cache(lambda count, dialect: build(*(Value(_Slot(n), converter=False) for n in range(count))))
        self._written = cache(lambda count, dialect: self._query(count, dialect).sql())

    def run(self, *values: object) -> Any:
        """Returns the cursor."""
        model, statement, parameters = self._filled(values)
        return model._meta.database.execute_sql(statement, parameters)

    def first(self, *values: object) -> Any:
        """The first row as a tuple, or None."""
        return self.run(*values).fetchone()

    def rows(self, *values: object) -> list[Any]:
        """As instances of the model."""
        model, statement, parameters = self._filled(values)
        cursor = model._meta.database.execute_sql(statement, parameters)
        if not (found := cursor.fetchall()):
            return []
        readers = _readers(model, tuple(column[0] for column in cursor.description))
        return [_instance(model, readers, row) for row in found]

    def _filled(self, values: tuple[object, ...]) -> tuple[Any, str, list[object]]:
        model = self._query(len(values), sql.dialect).model
        statement, parameters = self._written(len(values), sql.dialect)
        return model, statement, [values[each.number] if isinstance(each, _Slot) else each for each in parameters]


_Readers = list[tuple[str, Callable[[Any], Any] | None]]


@cache
def _readers(model: Any, columns: tuple[str, ...]) -> _Readers:
    """Peewee works these out anew for every query. A column that is no field has none."""
    fields = [model._meta.columns.get(column) for column in columns]
    return [
        (each.name, each.python_value) if each else (name, None) for name, each in zip(columns, fields, strict=True)
    ]


def _instance(model: Any, readers: _Readers, row: tuple[Any, ...]) -> Any:
    made = model(__no_default__=1)
    for (name, read), value in zip(readers, row, strict=True):
        (made.__data__ if read else vars(made))[name] = read(value) if read else value
    return made
