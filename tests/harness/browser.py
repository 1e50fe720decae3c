# SPDX-License-Identifier: GPL-3.0-or-later
"""Uses a headless browser as a user would. chromium.py and firefox.py speak the two protocols."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile

import pytest


def find_browser(name, *other_names):
    """Skips the test where there is none."""
    program = next(filter(None, map(shutil.which, (name, *other_names))), None)
    return program or pytest.skip(f"{name} is not installed")


def temporary_home():
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


@contextlib.contextmanager
def running(command, home, **options):
    environment = {**os.environ, "HOME": home, "TMPDIR": home}
    with subprocess.Popen(command, env=environment, start_new_session=True, **options) as browser:
        try:
            yield browser
        finally:
            os.killpg(browser.pid, signal.SIGKILL)


class Tab:
    """A browser adds open, reload, evaluate, set_screen, mouse, press and screenshot.

    mouse() takes steps: a point to move to, "down" or "up". press() takes keys: a character or a
    name such as "Enter", either of them perhaps after "Shift+".
    """

    def each(self, selector, expression="it.innerText"):
        """Evaluates an expression for each visible element that the selector finds."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(it => it.checkVisibility()).map(it => {expression})")

    def text(self, selector):
        return "\n".join(self.each(selector))

    def bounds(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")[0]

    def hover(self, x, y):
        """It arrives from nearby, since a pointer that stays where it is causes no event."""
        self.mouse((x, y - 1), (x, y))

    def click_at(self, x, y, times=1):
        self.mouse((x, y), *["down", "up"] * times)

    def click(self, selector, times=1):
        self.each(selector, "it.scrollIntoView({block: 'nearest'})")
        box = self.bounds(selector)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, times)
