"""Workflow graphs: their shape, their validation and routing through them. No side effects."""
