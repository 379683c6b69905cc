"""Alerts from other services, which become tasks."""
