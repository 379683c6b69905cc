"""Making workflows: files, drafts, edits and dry runs. What a workflow is and how it routes is in `workflow`."""
