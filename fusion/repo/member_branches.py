"""A task's branch in each repository of a workspace that it touches: its work there, as one commit."""

import json
from pathlib import Path

from fusion.repo import trees
from fusion.repo.repository import MemberRepository, Repository

DEEPEST_SEARCH = 5000


def show(umbrella: Repository, key: str, base: str, head: str) -> None:
    """`key` is the task's id in lower case."""
    members, note = umbrella.members, _note(umbrella, key)
    shown = json.loads(note.read_bytes()) if note.exists() else {}
    changed = trees.changed(umbrella.git, base, head, [each.path for each in members])
    wanted = {path: list(pair) for path, pair in changed.items()}
    if wanted == shown:
        return
    for member in members:
        if member.path not in wanted and member.path in shown:
            _drop(member, key)
        elif wanted.get(member.path) != shown.get(member.path):
            if member.path not in shown and (earlier := member.resolve(_latest(key))):
                member.keep(key, earlier)  # From before the task started anew.
            _put(umbrella, member, key, *changed[member.path])
    note.parent.mkdir(exist_ok=True)
    (draft := note.with_suffix(".new")).write_text(json.dumps(wanted))
    draft.replace(note)


def remove(umbrella: Repository, key: str) -> None:
    """The work stays under refs/fusion/."""
    _note(umbrella, key).unlink(missing_ok=True)
    for member in umbrella.members:
        _drop(member, key)


def _put(umbrella: Repository, member: MemberRepository, key: str, before: str, after: str) -> None:
    if not (parent := _commit_with(member, before)):  # The target has been rewritten since the task began.
        trees.carry(umbrella.git, member.git, before)
        parent = member.commit(before, [], f"What {key.upper()} began from")
    trees.carry(umbrella.git, member.git, after, before)
    commit = member.commit(after, [parent], f"The work of {key.upper()} so far")
    _keep_what_is_not_ours(member, key)
    member.git("update-ref", _latest(key), commit)
    member.git.attempt("branch", "--force", "--no-track", f"fusion/{key}", commit)  # Git refuses if it is checked out.


def _drop(member: MemberRepository, key: str) -> None:
    if _keep_what_is_not_ours(member, key):
        member.git.attempt("branch", "--delete", "--force", f"fusion/{key}")


def _keep_what_is_not_ours(member: MemberRepository, key: str) -> bool:
    """Returns whether the branch exists."""
    if (found := member.resolve(f"refs/heads/fusion/{key}")) and found != member.resolve(_latest(key)):
        member.keep(key, found)
    return bool(found)


def _commit_with(member: MemberRepository, tree: str) -> str | None:
    """The newest commit of the target that has these files."""
    if member.trees(tip := member.tip(member.target)) == [tree]:
        return tip
    listing = member.git("rev-list", "--no-commit-header", "--format=%T %H", f"--max-count={DEEPEST_SEARCH}", tip, "--")
    return next((line.split()[1] for line in listing.text.splitlines() if line.startswith(tree)), None)


def _latest(key: str) -> str:
    return f"refs/fusion/{key}/latest"


def _note(umbrella: Repository, key: str) -> Path:
    """What the branches show, so that a checkpoint starts git only in the repository that it has changed."""
    return umbrella.git_dir / "fusion-shown" / key
