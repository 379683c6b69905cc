"""A self-hosted board where a described task becomes a tested commit."""

import sys

# Peewee imports any PostgreSQL driver that it finds, which would cost each command on SQLite a third of its time.
# This hides the driver until `store.database` has imported Peewee.
sys.modules.setdefault("psycopg", None)  # type: ignore[arg-type]
