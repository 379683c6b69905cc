"""One copy of a plugin, imported for one project. Every call of its code goes through here."""

import inspect
import sys
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from fusion.errors import FusionError
from fusion.plugins import copies, marks
from fusion.plugins.calls import Call, Overdue
from fusion.plugins.context import Context
from fusion.plugins.manifest import Manifest
from fusion.plugins.models import Plugin
from fusion.stop import Stop, Stopped
from fusion.store import events
from fusion.store.database import transaction
from fusion.text import one_line

HOOK_SECONDS = 5.0
IMPORT_SECONDS = 30.0
MOST_STUCK = 10  # Threads that never came back. With this many, the plugin is called no more.

Kind = TypeVar("Kind", bound=marks.Mark)


class Failed(FusionError):
    code = "PLUGIN_FAILED"
    status = 502


class Instance:
    def __init__(self, row: Plugin, manifest: Manifest, context: Context) -> None:
        self.id, self.slug, self.project_id, self.generation = row.id, row.slug, row.project_id, row.generation
        self.manifest, self.context = manifest, context
        self.offered: dict[str, dict[str, Any]] = {}
        """What it adds, by sort and name."""
        self.draws_after = 0.0
        self._package = f"fusion_plugin_{uuid.uuid4().hex[:12]}"  # So that no two copies share a module.
        self._stuck: list[Call] = []

    def load(self) -> None:
        import pluggy

        from fusion.plugins import hookspecs

        spec = ModuleSpec(self._package, None, is_package=True)
        spec.submodule_search_locations = [str(self.context.folder)]
        sys.modules[self._package] = module_from_spec(spec)
        self.module: ModuleType = self.call(
            "Its import", partial(import_module, f"{self._package}.{copies.MODULE}"), IMPORT_SECONDS
        )
        self._manager = pluggy.PluginManager(hookspecs.NAME)
        self._manager.add_hookspecs(hookspecs)
        known = list(vars(self._manager.hook))
        try:
            self._manager.register(self.module, self.slug)
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            said = " ".join(str(error).replace(repr(self.module), copies.MODULE).split())
            raise Failed(f"A hook is wrong: {said}. The hooks are {', '.join(known)}.") from None
        self.offered["hooks"] = {name: None for name in known if self.hook(name).get_hookimpls()}
        for name, each in vars(self.module).items():
            if name in known and not self.has(name):
                raise Failed(f"{name} is never called, since it lacks @sdk.hook.")
            if inspect.iscoroutinefunction(each) and (self.has(name) or hasattr(each, marks.ATTRIBUTE)):
                raise Failed(f"{name} is async, and Fusion calls plain functions. Inside one, use asyncio.run.")

    def forget(self) -> None:
        self.context.is_over = True
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == self._package]:
            sys.modules.pop(name, None)

    def marked(self, kind: type[Kind]) -> list[Kind]:
        """Raises Failed if one of them needs an argument that it will not be given."""
        functions = dict.fromkeys(each for each in vars(self.module).values() if inspect.isfunction(each))
        found = [mark for each in functions for mark in getattr(each, marks.ATTRIBUTE, ()) if isinstance(mark, kind)]
        for mark in found:
            for name, each in inspect.signature(mark.function).parameters.items():
                if name not in mark.given and each.default is each.empty:
                    raise Failed(f"{mark.function.__name__} takes {name}. It can take {', '.join(mark.given)}.")
        return found

    def has(self, hook: str) -> bool:
        return hook in self.offered["hooks"]

    def hook(self, name: str) -> Any:
        """pluggy's caller, for use inside `call`."""
        return getattr(self._manager.hook, name)

    def run_hook(self, name: str, **arguments: Any) -> None:
        """Raises Failed."""
        if self.has(name):
            self.call(name, partial(self.hook(name), ctx=self.context, **arguments), HOOK_SECONDS)

    def bound(self, mark: marks.Mark, **available: Any) -> Callable[[], Any]:
        """Its function, given those arguments that it names."""
        wanted, every = inspect.signature(mark.function).parameters, {"ctx": self.context, **available}
        return partial(mark.function, **{name: value for name, value in every.items() if name in wanted})

    def call(
        self,
        what: str,
        work: Callable[[], Any],
        seconds: float,
        stop: Stop | None = None,
        *,
        allowed: tuple[type[Exception], ...] = (),
    ) -> Any:
        """Raises Failed, Stopped, or an error of an `allowed` type."""
        self._stuck = [each for each in self._stuck if each.is_alive()]
        if len(self._stuck) >= MOST_STUCK:
            raise Failed(f"{len(self._stuck)} of its calls have never ended, so it gets no more. Reload it.")
        call = Call(work)
        try:
            return call.result(seconds, stop)
        except Stopped:
            raise
        except Overdue as error:
            raise Failed(f"{what} did not end within {seconds:g} s.", "PLUGIN_OVERDUE") from error
        except BaseException as error:
            if call.is_abandoned or isinstance(error, allowed):  # The first: this thread was interrupted, as by Ctrl-C.
                raise
            self.context.log.error("%s failed", what, exc_info=error)
            said = one_line(self.context.scrubbed(" ".join(str(error).split())), 500).rstrip(".")
            raise Failed(f"{what} raised {type(error).__name__}{self._place(error)}{said and ': '}{said}.") from None
        finally:
            if call.is_abandoned:
                self._stuck.append(call)

    def guarded(self, what: str, work: Callable[[], Any], seconds: float, *more: Any, **named: Any) -> Any:
        """As `call`, and a failure marks the plugin."""
        try:
            return self.call(what, work, seconds, *more, **named)
        except Failed as failure:
            self.mark(str(failure))
            raise Failed(f"The plugin {self.manifest.name} failed. {failure}", failure.code) from None

    def mark(self, error: str) -> None:
        """Only the first error is kept. Drawing the page that shows one could otherwise cause the next."""
        if not self.context.is_over and (row := Plugin.with_id(self.id)) and not row.error and row.is_settled:
            with transaction():
                if (row := Plugin.with_id(self.id)) and not row.error:
                    note_error(row, error)

    def _place(self, error: BaseException) -> str:
        own = [Path(each.filename).name + f", line {each.lineno}" for each in self._own_frames(error)]
        return f" in {own[-1]}" if own else ""

    def _own_frames(self, error: BaseException) -> Iterator[traceback.FrameSummary]:
        frames = traceback.extract_tb(error.__traceback__)
        return (each for each in frames if Path(each.filename).is_relative_to(self.context.folder))


def note_error(row: Plugin, error: str) -> None:
    """The caller holds the transaction."""
    row.error, row.error_at = error, time.time()
    row.save()
    row.tell("error", "")
    events.record("plugin:failed", error, row.project_id, f"plugin-{row.id}", title=row.name, path=row.path)
