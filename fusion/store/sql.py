"""Writing a query."""

from typing import Any

from peewee import SCOPE_VALUES, Context, Field

dialect = "sqlite"  # Of the database that the models are on.


class QuickContext(Context):
    """Writes a column's name as Peewee does, but in one step. Columns are half of the work of writing a query."""

    def sql(self, node: Any) -> Any:
        if not isinstance(node, Field) or type(node).__sql__ is not Field.__sql__:
            return Context.sql(self, node)
        table = "" if self.scope == SCOPE_VALUES else f'"{self.alias_manager[node.model._meta.table]}".'
        return self.literal(f'{table}"{node.column_name}"')
