"""Headless Chromium, driven through the DevTools protocol on a pair of pipes. $BROMO_CHROMIUM names the program."""

import base64
import contextlib
import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .model import ROOT
from .process import execute, require
from .programs import DOWNLOAD_TIMEOUT

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"""
_PATIENCE = 120
_KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    """One tab. `complaints` gathers its exceptions, errors and dialogs, and `requests` whatever it fetched."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        self._commands, self._answers = process.stdin, process.stdout.fileno()
        self._unread, self._serial, self._has_loaded = b"", 0, False
        self._session: dict[str, str] = {}
        self.complaints: list[str] = []
        self.requests: list[str] = []
        tab = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            require(select.select([self._answers], [], [], _PATIENCE)[0], "Chromium does not answer")
            more = os.read(self._answers, 1 << 20)
            require(more, "Chromium has ended")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        self._has_loaded |= event == "Page.loadEventFired"
        if event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        if event in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.complaints.append(json.dumps(details)[:1000])
        return message

    def _call(self, method: str, **parameters: object) -> Any:
        self._serial += 1
        command = {"id": self._serial, "method": method, "params": parameters, **self._session}
        self._commands.write(json.dumps(command).encode() + b"\0")
        self._commands.flush()
        while (message := self._receive()).get("id") != self._serial:
            pass
        require("error" not in message, f"{method}: {message.get('error')}")
        return message["result"]

    def open(self, page: Path, width: int = 1440, height: int = 900, scheme: str = "light") -> None:
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self._has_loaded = False
        self._call("Page.navigate", url=f"{page.as_uri()}?{self._serial}")  # never just another place in the last page
        while not self._has_loaded:
            self._receive()

    def evaluate(self, script: str) -> Any:
        answer = self._call("Runtime.evaluate", expression=script, returnByValue=True)
        require("exceptionDetails" not in answer, f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)"))

    def press(self, *keys: str) -> None:
        for key in keys:
            code = _KEY_CODES.get(key) or ord(key)
            text = "\r" if key == "Enter" else ""
            self._call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
            self._call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def photograph(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self._call("Page.captureScreenshot")["data"]))


@contextlib.contextmanager
def browser(folder: Path) -> Iterator[Browser]:
    """Chromium keeps its profile in `folder`, and ends with the block."""
    program = os.environ.get("BROMO_CHROMIUM", "chromium")
    if "BROMO_CHROMIUM" not in os.environ:
        execute([ROOT / "tools/setup", "browser"], folder, DOWNLOAD_TIMEOUT).expect()
    flags = [*_FLAGS.split(), f"--user-data-dir={folder / 'chromium'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # It reads commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield Browser(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
