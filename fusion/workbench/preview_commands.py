"""Guessing how a repository's dev server is started."""

import json
import re
from contextlib import suppress

from fusion.repo.files import CommitFiles
from fusion.repo.git import GitError
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.store.projects import Project

_RUNNERS = {"pnpm-lock.yaml": "pnpm run", "yarn.lock": "yarn run", "bun.lock": "bun run"}
_WITH_PORT_OPTION = (
    r"(vite|astro|ng serve|webpack serve|webpack-dev-server|vue-cli-service serve)\b(?!.*(--port|[&|;]))"
)
_BY_MARKER = {
    "manage.py": "{python} manage.py runserver $PORT",
    "bin/rails": "bin/rails server --port $PORT",
    "artisan": "php artisan serve --port $PORT",
    "hugo.toml": "hugo server --port $PORT",
    "mkdocs.yml": "{python} -m mkdocs serve --dev-addr 127.0.0.1:$PORT",
    "index.html": "python3 -m http.server --bind 127.0.0.1 $PORT",
}


def suggest(project: Project) -> str:
    """From the target branch, so that no task's unreviewed work has a say."""
    chosen = settings.of(project)
    with suppress(GitError):
        files = CommitFiles(Repository(project).git, f"refs/heads/{chosen.target_branch}")
        python = ".venv/bin/python" if ".venv" in chosen.setup_command or "uv.lock" in files.names else "python3"
        marked = (command.format(python=python) for name, command in _BY_MARKER.items() if name in files.names)
        return _node(files) or next(marked, "")
    return ""


def _node(files: CommitFiles) -> str:
    if "package.json" not in files.names:
        return ""
    with suppress(ValueError, LookupError, TypeError, StopIteration):  # It does not parse, or has no such script.
        scripts = json.loads(files.read("package.json"))["scripts"]
        name = next(name for name in ("dev", "start", "serve") if name in scripts)
        runner = next((_RUNNERS[lock] for lock in _RUNNERS if lock in files.names), "npm run")
        option = f"{' --' * (runner == 'npm run')} --port $PORT" if re.match(_WITH_PORT_OPTION, scripts[name]) else ""
        return f"{runner} {name}{option}"
    return ""
