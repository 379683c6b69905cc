"""Telling the world outside about what the event log records."""
