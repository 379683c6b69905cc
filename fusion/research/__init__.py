"""Research: from a question, through searches and fetched sources, to findings whose quotes are checked."""
