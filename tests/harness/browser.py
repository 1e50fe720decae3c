# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives headless Chromium as a user would, over the DevTools protocol on a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from .processes import TIMEOUT

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
)
KEY_CODES = {"Backspace": 8, "Enter": 13, "Escape": 27}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


@contextlib.contextmanager
def chromium():
    """Yields a Tab. Skips the test where there is no browser."""
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("chromium is not installed")
    flags = [*FLAGS, "--no-sandbox"] if os.geteuid() == 0 else FLAGS

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # The browser wants its pipes as descriptors 3 and 4.
        script = 'exec "$@" 3<&0 4>&1 </dev/null >&2'
        with subprocess.Popen(
            ["sh", "-c", script, "sh", program, *flags, f"--user-data-dir={home}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, "HOME": home, "TMPDIR": home},
            start_new_session=True,
        ) as browser:
            try:
                yield Tab(browser)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)


class Tab:
    def __init__(self, browser):
        self.browser = browser
        self.unread = b""
        self.serial = 0
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.browser.stdout], [], [], TIMEOUT)[0], "the browser hangs"
            more = self.browser.stdout.read(1 << 20)
            assert more, "the browser has quit"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **self.session}
        self.browser.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        """The events of these kinds since the page was opened."""
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=Path(path).absolute().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def set_screen(self, width, height, scale=1, scheme="light"):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression="it.innerText"):
        """Evaluates an expression for each visible element that the selector finds."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(it => it.checkVisibility()).map(it => {expression})")

    def text(self, selector):
        return "\n".join(self.each(selector))

    def bounds(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")[0]

    def hover(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click_at(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click(self, selector):
        self.each(selector, "it.scrollIntoView({block: 'nearest'})")
        bounds = self.bounds(selector)
        self.click_at(bounds["x"] + bounds["width"] / 2, bounds["y"] + bounds["height"] / 2)

    def press(self, *keys):
        """Each key is a character, or a name from KEY_CODES."""
        for key in keys:
            detail = {"windowsVirtualKeyCode": KEY_CODES[key]} if len(key) > 1 else {"text": key}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **detail)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def screenshot(self):
        """The window, as a PNG file's bytes."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
