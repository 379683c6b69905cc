"""GitHub and GitLab: issues become tasks, and tasks land through pull requests."""
