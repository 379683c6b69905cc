"""The database and what every feature keeps in it: events, projects, settings and secrets."""
