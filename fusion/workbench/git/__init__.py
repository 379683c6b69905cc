"""Git by hand: status, commits, branches and remotes."""
