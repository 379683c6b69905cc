"""A page in the browser, at one width and with cookies of its own."""

import base64
import json
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fusion.pipeline.chromium.actions import KEYS, Action
from fusion.pipeline.chromium.devtools import DevTools, Message, Trouble
from fusion.pipeline.chromium.findings import Findings

WIDEST_PHONE = 600
TALLEST_SCREENSHOT = 4000
SECONDS_TO_LOAD = 60  # A dev server may compile a page when it is first asked for.
SECONDS_TO_APPEAR = 10
SECONDS_FOR_REQUESTS = 5
QUIET = 0.3

# With only a loopback the browser calls itself offline, and some apps then make no request at all.
_ONLINE = "Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })"


class Tab:
    def __init__(self, devtools: DevTools, findings: Findings, width: int) -> None:
        self._devtools, self._findings, self.width = devtools, findings, width
        self._is_loading, self._stirred_at = False, 0.0
        self._context = devtools.call("Target.createBrowserContext")["browserContextId"]
        devtools.call("Browser.setDownloadBehavior", behavior="deny", browserContextId=self._context)
        self._id = devtools.call("Target.createTarget", url="about:blank", browserContextId=self._context)["targetId"]
        self._session = devtools.call("Target.attachToTarget", targetId=self._id, flatten=True)["sessionId"]
        devtools.listener = self._hear
        for domain in ("Page", "Runtime", "Network", "Log", "Inspector"):
            self._call(f"{domain}.enable")
        is_phone = width <= WIDEST_PHONE
        screen = {"width": width, "height": 844 if is_phone else 900, "deviceScaleFactor": 1, "mobile": is_phone}
        self._call("Emulation.setDeviceMetricsOverride", **screen)
        self._call("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        self._call("Page.addScriptToEvaluateOnNewDocument", source=_ONLINE)

    def close(self) -> None:
        self._devtools.listener = lambda event: None
        self._devtools.call("Target.disposeBrowserContext", browserContextId=self._context)

    def do(self, action: Action) -> None:
        match action.verb:
            case "open":
                self._findings.place = f"{action.target} at {self.width} px"
                self._findings.pending.clear()
                went = self._call("Page.navigate", within=SECONDS_TO_LOAD, url=self._findings.origin + action.target)
                if went.get("errorText"):
                    raise Trouble(f"{action.target} did not open ({went['errorText']}).")
            case "click":
                where = self._await("point", action.target, f"Nothing to click is called “{action.target}”.")
                self._call("Input.dispatchMouseEvent", type="mouseMoved", **where)
                for kind in ("mousePressed", "mouseReleased"):
                    self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **where)
            case "fill":
                missing = f"No field called “{action.target}” takes “{action.text}”."
                if self._await("fill", [action.target, action.text], missing) == "selected":
                    self._call("Input.insertText", text=action.text) if action.text else self._press("Backspace")
            case "wait":
                self._await("shows", action.target, f"The page never showed “{action.target}”.")
            case _:
                self._press(next(key for key in KEYS if key.lower() == action.target.lower()))
        self._settle()

    def screenshot(self) -> bytes:
        """Of the whole page, as far down as the limit."""
        size = self._call("Page.getLayoutMetrics")["cssContentSize"]
        if (width := round(size["width"])) > self.width:
            self._findings.add(f"The page is {width} px wide, on a screen of {self.width}.", is_problem=False)
        area = {"width": min(width, TALLEST_SCREENSHOT), "height": min(size["height"], TALLEST_SCREENSHOT)}
        clip = {"x": 0, "y": 0, "scale": 1, **area}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def outline(self) -> str:
        """Its address, its text and its controls."""
        return str(self._ask("outline", None)).encode(errors="replace").decode()

    def _press(self, key: str) -> None:
        named = {"key": key, "code": key, "windowsVirtualKeyCode": KEYS[key]}
        self._call("Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **named)
        self._call("Input.dispatchKeyEvent", type="keyUp", **named)

    def _settle(self) -> None:
        """Until it has loaded and its requests have paused. Some pages never stop asking."""
        began = loaded = self._stirred_at = time.monotonic()
        while (now := time.monotonic()) < loaded + SECONDS_FOR_REQUESTS:
            if self._is_loading and now > began + SECONDS_TO_LOAD:
                raise Trouble(f"The page was still loading after {SECONDS_TO_LOAD} s.")
            if self._is_loading:
                loaded = now
            elif not self._findings.pending and now > self._stirred_at + QUIET:
                return
            self._devtools.listen(0.05)

    def _await(self, function: str, given: object, complaint: str) -> Any:
        deadline = time.monotonic() + SECONDS_TO_APPEAR
        while time.monotonic() < deadline:
            with suppress(Trouble):  # It may be between two documents.
                if found := self._ask(function, given):
                    return found
            self._devtools.listen(0.1)
        raise Trouble(complaint)

    def _ask(self, function: str, given: object) -> Any:
        expression = f"({_script()}).{function}({json.dumps(given)})"
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True, silent=True)
        return reply["result"].get("value")

    def _call(self, method: str, **given: Any) -> Message:
        return self._devtools.call(method, self._session, **given)

    def _hear(self, event: Message) -> None:
        if event.get("sessionId") != self._session:
            return
        method, told = event["method"], event.get("params", {})
        if method == "Page.javascriptDialogOpening":  # It would stop the page until someone answered.
            self._devtools.send("Page.handleJavaScriptDialog", self._session, accept=True)
        elif method in ("Page.frameStartedLoading", "Page.frameStoppedLoading") and told["frameId"] == self._id:
            self._is_loading, self._stirred_at = method == "Page.frameStartedLoading", time.monotonic()
        elif method.startswith("Network."):
            self._stirred_at = time.monotonic()
        self._findings.hear(method, told)


@cache
def _script() -> str:
    return Path(__file__).with_name("page.js").read_text().strip().removesuffix(";")
