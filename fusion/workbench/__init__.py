"""Working by hand in a project's checkout or a task's worktree."""
