"""Whole teams of agents as files, in the format agentcompanies/v1."""
