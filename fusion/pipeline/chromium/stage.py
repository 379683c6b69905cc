"""One sandbox that holds an app's dev server and a Chromium. It never has the network, whatever the settings say."""

import shlex
import shutil
import socket
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, cast

from fusion.errors import FusionError
from fusion.pipeline.chromium.devtools import DevTools, Ended, Trouble
from fusion.sandbox import choice, escorts, landlock, process
from fusion.sandbox.policy import Access, Rule
from fusion.sandbox.shell import Shell
from fusion.stop import Stop

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
MAC_APPS = ("Chromium", "Google Chrome")
LONGEST_LIFE = 6 * 3600
SECONDS_TO_START = 60
SECONDS_TO_CLOSE = 10

# Chromium's own sandbox cannot start inside Fusion's, which already holds the code that the page comes from.
_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--no-sandbox", "--no-first-run", "--no-startup-window"),
    *("--disable-gpu", "--disable-dev-shm-usage", "--disable-extensions", "--disable-component-update"),
    *("--disable-background-networking", "--disable-breakpad", "--no-proxy-server", "--hide-scrollbars"),
    *("--mute-audio", "--password-store=basic", "--use-mock-keychain", "--force-color-profile=srgb"),
)
_MARK = "Chromium ended with code"
# Standard input is the doorman's line, and standard output is Chromium's. Whichever of the two ends, ends all.
_SCRIPT = """exec 3<&1 4>&1 1>&2
{{ {chromium} --user-data-dir="${{TMPDIR:?}}/chromium" >"$TMPDIR/chromium.log" 2>&1
   echo "{mark} $?."; tail -c 600 "$TMPDIR/chromium.log"; kill $$
}} </dev/null &
exec {server} 3<&- 4>&-"""


class NoBrowser(FusionError):
    """This machine is at fault, and not the task's work."""


@dataclass(frozen=True)
class Ending:
    server: str
    log: str
    last_words: str  # Chromium's. It has none if the server ended first.


@dataclass(frozen=True)
class Stage:
    devtools: DevTools
    _doorman: socket.socket
    _running: "Future[process.Finished]"

    def origin(self, seconds: float) -> str:
        """Where the app is, once both it and the browser are ready."""
        deadline = time.monotonic() + seconds
        try:
            self.devtools.call("Browser.getVersion", within=SECONDS_TO_START)
        except Trouble:
            raise Ended(f"It did not answer within {SECONDS_TO_START} s.") from None
        while not (connection := escorts.dial(self._doorman)):
            if time.monotonic() > deadline:
                raise Trouble(f"Nothing listened within {seconds:.0f} s. Have the preview command listen on $PORT.")
            self.devtools.listen(0.1)
        with connection:
            return f"http://localhost:{connection.getpeername()[1]}"

    def close(self) -> Ending:
        with suppress(Ended):
            self.devtools.send("Browser.close")
            self.devtools.listen(SECONDS_TO_CLOSE)  # It may have more to say first, and must not be blocked.
        try:
            done = self._running.result(SECONDS_TO_CLOSE)
        except TimeoutError:
            return Ending("", "", "It does not close.")
        log, mark, last_words = done.output.partition(_MARK)
        return Ending(done.ending, log.strip(), " ".join(f"{mark}{last_words}".split()))


def find_chromium() -> Path:
    """Raises if there is none, or no sandbox in which it could be shut in with the app."""
    name = choice.in_force().name
    if not name or (name == "Landlock" and not landlock.kernel().isolated):
        raise NoBrowser("The browser needs a sandbox with a network of its own. Install bubblewrap.")
    apps = (f"/Applications/{app}.app/Contents/MacOS/{app}" for app in MAC_APPS)
    if not (found := next(filter(None, map(shutil.which, (*NAMES, *apps))), None)):
        raise NoBrowser("Chromium is not on the PATH. Install it, as with `apt install chromium`.")
    return Path(found)


@contextmanager
def opened(shell: Shell, chromium: Path, command: str) -> Iterator[Stage]:
    """All that it started is gone when the block ends, or as soon as the shell's stop is requested."""
    bundle = [Rule(folder, Access.READ) for folder in chromium.parents if folder.suffix == ".app"]
    policy = escorts.admitted(shell.policy).with_rules(bundle)
    policy = replace(policy, network=False, env={**policy.env, **escorts.FOR_A_SERVER})
    words = {"chromium": [str(chromium), *_FLAGS], "server": escorts.command("doorman", ["bash", "-c", command])}
    script = _SCRIPT.format(mark=_MARK, **{name: shlex.join(each) for name, each in words.items()})
    launch, ending = replace(shell, policy=policy, allow_unsandboxed=False).launch(script), Stop()
    with ExitStack() as stack:
        doorman, its_input, line, its_output = map(stack.enter_context, (*socket.socketpair(), *socket.socketpair()))
        doorman.settimeout(10)
        thread = stack.enter_context(ThreadPoolExecutor(1, "browser"))
        stack.callback(ending.request)
        pipes = cast(list[BinaryIO], [its_input, its_output])
        running = thread.submit(
            process.run, launch, folder=policy.worktree, timeout=LONGEST_LIFE, stop=ending, pipes=pipes
        )
        with shell.stop.interrupts(ending.request):
            yield Stage(DevTools(line), doorman, running)
