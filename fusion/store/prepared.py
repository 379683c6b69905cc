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
        return list(model.raw(statement, *parameters))

    def _filled(self, values: tuple[object, ...]) -> tuple[Any, str, list[object]]:
        model = self._query(len(values), sql.dialect).model
        statement, parameters = self._written(len(values), sql.dialect)
        return model, statement, [values[each.number] if isinstance(each, _Slot) else each for each in parameters]
