import html
import json
from urllib.request import Request, urlopen

from fusion import sdk

LONGEST = 1900  # Discord takes 2,000 characters.


@sdk.hook
def on_task_completed(ctx: sdk.Context, task: sdk.Task) -> None:
    _tell(ctx, "completed", task, "landed" if task.commit else "was closed")


@sdk.hook
def on_task_moved(ctx: sdk.Context, task: sdk.Task, to_column: str) -> None:
    _tell(ctx, "moved", task, f"moved to {to_column}")


@sdk.hook
def on_error(ctx: sdk.Context, task: sdk.Task, message: str) -> None:
    _tell(ctx, "failed", task, "failed", message)


@sdk.hook
def settings_section(ctx: sdk.Context) -> sdk.Html:
    return ctx.button("Send a test", "/test")


@sdk.route("POST", "/test")
def test(ctx: sdk.Context) -> sdk.Toast:
    try:
        _post(ctx, f"This is a test from {ctx.project.name}.", {"event": "test"})
    except OSError as error:
        raise sdk.BadInput(f"The webhook did not take it: {error}.") from None
    return sdk.Toast("Sent.")


def _tell(ctx: sdk.Context, event: str, task: sdk.Task, what: str, detail: str = "") -> None:
    if ctx.settings[event]:
        text = "\n".join(filter(None, [f"{task.id} {what}: {task.title}", detail[:1000], task.url]))
        _post(ctx, text, {"event": event, "task": {"id": task.id, "title": task.title, "column": task.column}})


def _post(ctx: sdk.Context, text: str, facts: dict[str, object]) -> None:
    """A task's words are anybody's, so none of them may ping a channel."""
    bodies = {
        "slack": {"text": html.escape(text, quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")},
        "discord": {"content": text[:LONGEST], "allowed_mentions": {"parse": []}},
        "generic": {"text": text, **facts},
    }
    headers = {"Content-Type": "application/json", "User-Agent": "Fusion"}
    urlopen(
        Request(ctx.settings["url"], json.dumps(bodies[ctx.settings["service"]]).encode(), headers), timeout=4
    ).close()
