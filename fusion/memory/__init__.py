"""What a project has learned, as Markdown files that people and agents share."""
