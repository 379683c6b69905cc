"""Looking over the whole board: what landed lately, what happened, and how each project is doing."""
