"""A task's way from description to commit: node runners in `nodes`, and the primitives that they call."""
