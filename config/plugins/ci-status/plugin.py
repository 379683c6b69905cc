import json
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from fusion import sdk

WATCHED_FOR = 24 * 3600
PAGE = 100
BADGES: dict[str, tuple[str, sdk.Tone]] = {
    "unseen": ("CI not started", ""),
    "running": ("CI running", "running"),
    "passed": ("CI passed", "done"),
    "failed": ("CI failed", "failed"),
}


@sdk.hook
def on_task_completed(ctx: sdk.Context, task: sdk.Task) -> None:
    if task.commit:
        ctx.put("watch", {"commit": task.commit, "since": time.time(), "next": 0}, task_id=task.id)
        ctx.put("state", "unseen", task_id=task.id)


@sdk.job("* * * * *", seconds=55)
def poll(ctx: sdk.Context, is_asked_for: bool = False) -> int:
    """A commit is watched until it passes or its day is over, since a check that failed may be run again.

    The longer it has been watched, the less often it is looked at, which keeps within GitHub's limits.
    """
    now = time.time()
    due = {task_id: watch for task_id, watch in ctx.by_task("watch").items() if is_asked_for or watch["next"] <= now}
    for task_id, watch in due.items():
        age = now - watch["since"]
        ctx.put("watch", {**watch, "next": now + age / 2} if age < WATCHED_FOR else None, task_id=task_id)
        checks = _checks(ctx, watch["commit"])
        ctx.put("checks", checks, task_id=task_id)
        if (state := _state(checks)) != ctx.get("state", task_id=task_id):
            ctx.put("state", state, task_id=task_id)
            ctx.emit(state, f"{BADGES[state][0]}.", task_id=task_id)
        if state == "passed":
            ctx.put("watch", None, task_id=task_id)
    return len(due)


@sdk.route("GET", "/status")
def status(ctx: sdk.Context) -> dict[str, str]:
    return ctx.by_task("state")


@sdk.route("POST", "/refresh")
def refresh(ctx: sdk.Context) -> sdk.Toast:
    return sdk.Toast(f"Commits looked at: {poll(ctx, is_asked_for=True)}.")


@sdk.hook
def header_action(ctx: sdk.Context) -> sdk.Html:
    return ctx.button("Check CI", "/refresh")


@sdk.hook
def task_card_badge(card: sdk.Card) -> sdk.Html | None:
    return sdk.badge(*BADGES[card.data["state"]]) if "state" in card.data else None


@sdk.hook
def task_detail_tab(ctx: sdk.Context, task: sdk.Task) -> sdk.Html:
    checks = [{**each, "badge": sdk.badge(*BADGES[each["state"]])} for each in ctx.get("checks", [], task_id=task.id)]
    return ctx.render("checks.html", task=task, checks=checks)


def _state(checks: list[dict[str, str]]) -> str:
    states = {each["state"] for each in checks}
    return next((state for state in ("failed", "running", "passed") if state in states), "unseen")


def _checks(ctx: sdk.Context, commit: str) -> list[dict[str, str]]:
    runs: list[dict[str, Any]] = []
    for page in range(1, 4):
        runs += (found := _ask(ctx, f"commits/{commit}/check-runs?per_page={PAGE}&page={page}"))
        if len(found) < PAGE:
            break
    states = {None: "running", "success": "passed", "neutral": "passed", "skipped": "passed"}
    return [
        {"name": each["name"][:80], "state": states.get(each["conclusion"], "failed"), "url": each["html_url"] or ""}
        for each in runs
    ]


def _ask(ctx: sdk.Context, path: str) -> list[dict[str, Any]]:
    url = f"{ctx.settings['api'].rstrip('/')}/repos/{ctx.settings['repository']}/{path}"
    request = Request(url, headers={"Accept": "application/vnd.github+json", "User-Agent": "Fusion"})
    if ctx.settings["token"]:
        request.add_unredirected_header("Authorization", f"Bearer {ctx.settings['token']}")
    try:
        with urlopen(request, timeout=10) as reply:
            return list(json.load(reply)["check_runs"])
    except HTTPError as error:
        if error.code == 422:  # GitHub does not have the commit yet.
            return []
        raise
