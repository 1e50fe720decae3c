# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives Chromium over the DevTools protocol, on a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import subprocess
from pathlib import Path

from .browser import Tab, find_browser, running, temporary_home
from .processes import TIMEOUT

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--log-level=3",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--remote-debugging-pipe",
)
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8


@contextlib.contextmanager
def chromium():
    program = find_browser("chromium", "google-chrome")
    flags = [*FLAGS, "--no-sandbox"] if os.geteuid() == 0 else FLAGS
    # The browser wants its pipes as descriptors 3 and 4.
    script = 'exec "$@" 3<&0 4>&1 </dev/null >&2'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}

    with temporary_home() as home:
        command = ["sh", "-c", script, "sh", program, *flags, f"--user-data-dir={home}"]
        with running(command, home, **pipes) as browser:
            yield ChromiumTab(browser)


class ChromiumTab(Tab):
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

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def open(self, path, fragment=""):
        # Going to another fragment of the same address would not load the file again.
        if fragment:
            self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=Path(path).absolute().as_uri() + fragment)

    def reload(self):
        self.load("Page.reload")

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

    def mouse(self, *steps):
        clicks, button = 0, "none"
        for step in steps:
            if step == "down":
                kind, clicks, button = "mousePressed", clicks + 1, "left"
            elif step == "up":
                kind = "mouseReleased"
            else:
                kind, (x, y) = "mouseMoved", step
            event = {"type": kind, "x": x, "y": y, "button": button, "clickCount": clicks}
            self.call("Input.dispatchMouseEvent", **event)

    def press(self, *keys):
        for chord in keys:
            key = chord.removeprefix("Shift+")
            event = {"key": key, "modifiers": SHIFT * (key != chord)}
            detail = {"windowsVirtualKeyCode": KEY_CODES[key]} if len(key) > 1 else {"text": key}
            if key == "Enter":
                detail["text"] = "\r"
            self.call("Input.dispatchKeyEvent", type="keyDown", **event, **detail)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self):
        """The window, as a PNG file's bytes."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
