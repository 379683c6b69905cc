"""The task: its verbs, its one transition function, and the board's queries."""
