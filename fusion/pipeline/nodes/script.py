import json
from dataclasses import dataclass

from fusion.pipeline.visit import Command, Seconds, Tested, Visit
from fusion.text import one_line
from fusion.workflow.graph import Label
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Ask, Hold, Outcome

TIMEOUT = "In seconds. 0: the project's commandTimeout."


@dataclass(frozen=True)
class Script(Options):
    command: Command = option("It runs in the task's worktree, in the sandbox.", is_command=True)
    keep: bool = option("Files that it changes become part of the work.", False)
    timeout: Seconds = option(TIMEOUT, 0)

    def needs(self) -> tuple[Lane, str]:
        return Lane.WORK if self.keep else Lane.SLOT, ""


@dataclass(frozen=True)
class Code(Options):
    file: Label = option("A script's path on the target branch.")
    timeout: Seconds = option(TIMEOUT, 0)


@node_kind("script", Lane.SLOT, options=Script, yields=("success", "failure"))
def script(visit: Visit) -> Outcome:
    """Runs a shell command. It succeeds if the command does."""
    options = visit.options(Script)
    return ran(visit, visit.do.command(options.command, options.timeout, options.keep))


@node_kind("code", Lane.SLOT, options=Code, yields=("success", "failure"))
def code(visit: Visit) -> Outcome:
    """Runs a script file from the target branch, with JSON in and out."""
    options = visit.options(Code)
    result = visit.do.run_file(options.file, {"fields": visit.fields, "values": visit.values}, options.timeout)
    if not result.check.passed:
        return ran(visit, result.check)
    try:
        said = json.loads(result.printed.strip() or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        said = None
    match {"success": True, "value": "", "note": "", "values": {}} | said if isinstance(said, dict) else None:
        case {"success": bool(success), "value": str(value), "note": str(note), "values": dict(values), **rest} if (
            not rest
        ):
            patch = {"values": {**visit.values, **values}} | ({} if success else {"feedback": note})
            note = one_line(note, 500) or f"{visit.node.label} {'passed' if success else 'failed'}."
            return Outcome(success, note, value=value or None, patch=patch)
    shape = '{"success": true, "value": "", "note": "", "values": {}}'
    raise Hold(Ask.ERROR, f"{options.file} must print one JSON object, with some of {shape}.")


def ran(visit: Visit, check: Tested) -> Outcome:
    kept = visit.keeping(check.output.strip())
    if check.passed:
        return Outcome(True, f"{visit.node.label} passed.", patch=kept)
    patch = {**kept, "feedback": visit.do.feedback("script_failed", label=visit.node.label, check=check)}
    what = "Set-up" if check.was_setup else visit.node.label
    return Outcome(False, f"{what} failed ({check.ending}).", patch=patch, judged=check.tree)
