"""Several machines with one board: PostgreSQL holds its state, procrastinate carries its jobs, and git its code."""
