"""Git: the user's repository, Fusion's worktrees of it, and moving the target branch."""
