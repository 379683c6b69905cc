"""Making the demo's repository and filing its tasks."""

from pathlib import Path

from fusion.demo.script import scenario
from fusion.repo.git import Git
from fusion.store.projects import Project
from fusion.tasks import authoring, configuration
from fusion.tasks.schemas import NewTask

BANNER = "Demo: the model is a script, not an AI. The worktrees, tests and commits are real, and thrown away on exit."


def create(folder: Path, model_url: str) -> Project:
    for name, text in scenario()["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git = Git(folder)
    git("init", "--initial-branch=main")
    for key, value in {
        "user.name": "Fusion demo",
        "user.email": "demo@example.invalid",
        "commit.gpgSign": "false",
    }.items():
        git("config", key, value)
    git("add", "--all")
    git("commit", "--message=Start textkit")

    project = configuration.add_project(str(folder))
    configuration.connect("openai-compatible:scripted-demo", url=model_url)
    configuration.change_settings(project, scenario()["settings"])
    for task in scenario()["tasks"]:
        authoring.create(project, NewTask.parse({key: task[key] for key in NewTask.model_fields if key in task}))
    return project
