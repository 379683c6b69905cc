"""Scheduled and triggered work: a trigger, and steps that run in order."""
