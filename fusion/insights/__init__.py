"""What a model notices in a project's memory, task history and code, kept for a person to act on."""
