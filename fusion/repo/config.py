"""The user's git config, read once."""

import shlex
from pathlib import Path

from fusion.repo.git import Git


class Config:
    def __init__(self, git: Git) -> None:
        self._checkout = git.folder
        fields = git("config", "--list", "--show-scope", "-z").names
        entries = ((scope, *entry.partition("\n")) for scope, entry in zip(fields[::2], fields[1::2], strict=True))
        # The scope "command" is what Fusion itself has passed. A key with no value is true.
        self._values = {key: value if given else "true" for scope, key, given, value in entries if scope != "command"}

    def get(self, key: str, default: str = "") -> str:
        """Sections and names are lower case in `key`."""
        return self._values.get(key, default)

    @property
    def signs_commits(self) -> bool:
        return self.get("commit.gpgsign", "false").lower() not in ("false", "no", "off", "0", "")

    @property
    def essentials(self) -> str:
        """As a config file: the part that git cannot read the repository without."""
        keys = (key for key in self._values if key == "core.repositoryformatversion" or key.startswith("extensions."))
        needed = "".join("[{}]\n{} = {}\n".format(*key.split(".", 1), self._values[key]) for key in keys)
        return needed + "[lfs]\nstorage = /tmp/lfs\n"  # Even `git status` has LFS write to its store.

    @property
    def filters_from_the_checkout(self) -> dict[str, str]:
        """Variables that start each filter in the user's checkout, so that `./script` is theirs and not an agent's."""
        filters = [
            (key, f"cd {shlex.quote(str(self._checkout)).replace('%', '%%')} && {command}")
            for key, command in self._values.items()
            if key.startswith("filter.") and key.endswith((".clean", ".smudge", ".process")) and command
        ]
        variables = {"GIT_CONFIG_COUNT": str(len(filters))}
        for number, (key, command) in enumerate(filters):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": command}
        return variables

    def hooks_folder(self, git_dir: Path) -> Path:
        """Relative if it lies in the checkout."""
        folder = Path(self.get("core.hookspath") or git_dir / "hooks").expanduser()
        inside = folder.is_relative_to(self._checkout) and not folder.is_relative_to(git_dir)
        return folder.relative_to(self._checkout) if inside else folder
