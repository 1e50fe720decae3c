# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs hotbin on a pseudo-terminal that is its controlling terminal, as a shell would."""

import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from .places import HOTBIN
from .processes import TIMEOUT, words

SETTINGS = ("PAGER", "HOTBIN_PAGER", "LESS", "COLUMNS", "NO_COLOR")


class Terminal:
    """Keyword arguments are environment variables. `text` is all that has been read so far."""

    def __init__(self, *arguments, program=HOTBIN, columns=80, **variables):
        self.screen, device = pty.openpty()
        termios.tcsetwinsize(device, (24, columns))
        inherited = {name: value for name, value in os.environ.items() if name not in SETTINGS}
        self.process = subprocess.Popen(
            words(["setsid", "--ctty", program, *arguments]),
            stdin=device,
            stdout=device,
            stderr=device,
            env={**inherited, "TERM": "xterm", **variables},
        )
        os.close(device)
        self.received = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait(TIMEOUT)
        os.close(self.screen)

    @property
    def text(self):
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def read(self):
        """Returns False once every process has closed the terminal."""
        if not select.select([self.screen], [], [], TIMEOUT)[0]:
            pytest.fail(f"the terminal stayed silent after:\n{self.text}")
        try:
            self.received += os.read(self.screen, 1 << 16)
        except OSError:
            return False
        return True

    def expect(self, phrase):
        while phrase not in self.text:
            assert self.read(), f"{phrase!r} never came:\n{self.text}"

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def finish(self):
        """Returns the exit status."""
        while self.read():
            pass
        return self.process.wait(TIMEOUT)


def on_terminal(*arguments, status=0, **options):
    """Returns all that the command wrote to the terminal."""
    with Terminal(*arguments, **options) as terminal:
        assert terminal.finish() == status, terminal.text
        return terminal.text
