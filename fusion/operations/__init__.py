"""Running a board over time: its audit trail, backups, export and import, and its health."""
