# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives Firefox over its Marionette protocol, on a port of the loopback interface."""

import base64
import contextlib
import json
import socket
import subprocess
from pathlib import Path

from .attaching import wait_until
from .browser import Tab, find_browser, running, temporary_home
from .processes import TIMEOUT

PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # the browser must not call home
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "focusmanager.testmode": True,
    "general.smoothScroll": False,
}
# As the WebDriver standard has them.
KEY_CODES = {"Backspace": 3, "Tab": 4, "Enter": 6, "Shift": 8, "Escape": 0x0C}
KEY_CODES |= {"ArrowLeft": 0x12, "ArrowUp": 0x13, "ArrowRight": 0x14, "ArrowDown": 0x15}


@contextlib.contextmanager
def firefox():
    program = find_browser("firefox", "firefox-esr")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    with temporary_home() as home:
        settings = (f'user_pref("{key}", {json.dumps(it)});' for key, it in PREFERENCES.items())
        Path(home, "user.js").write_text("\n".join(settings))
        port = Path(home, "MarionetteActivePort")
        with running([program, "--headless", "--marionette", "--profile", home], home, **quiet):
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), TIMEOUT) as link:
                with link.makefile("rwb") as stream:
                    yield FirefoxTab(stream)


class FirefoxTab(Tab):
    def __init__(self, stream):
        self.stream = stream
        self.size = None
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)) != b":":
            assert digit, "the browser has quit"
            length += digit
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        request = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def open(self, path, fragment=""):
        # Going to another fragment of the same address would not load the file again.
        if fragment:
            self.call("Navigate", url="about:blank")
        self.call("Navigate", url=Path(path).absolute().as_uri() + fragment)

    def reload(self):
        self.call("Refresh")

    def set_screen(self, width, height):
        if self.size != (width, height):
            frame = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
            self.call("SetWindowRect", width=width + frame[0], height=height + frame[1])
        self.size = width, height

    def evaluate(self, script):
        return self.call("ExecuteScript", script=f"return {script}", args=[])

    def act(self, device, actions):
        self.call("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    def mouse(self, *steps):
        def action(step):
            if isinstance(step, str):
                return {"type": f"pointer{step.title()}", "button": 0}
            return {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}

        self.act("pointer", [action(step) for step in steps])

    def press(self, *keys):
        actions = []
        for chord in keys:
            names = chord.split("+") if chord.startswith("Shift+") else [chord]
            codes = [chr(0xE000 + KEY_CODES[name]) if len(name) > 1 else name for name in names]
            actions += [{"type": "keyDown", "value": code} for code in codes]
            actions += [{"type": "keyUp", "value": code} for code in reversed(codes)]
        self.act("key", actions)

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False))
