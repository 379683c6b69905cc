"""Ways from an idea to tasks: interviews, breakdowns, to-do lists and files."""
