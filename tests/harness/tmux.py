# SPDX-License-Identifier: GPL-3.0-or-later
"""A shell in a real terminal emulator, whose screen a test can read."""

import contextlib
import itertools
import os
import shlex
import signal
import tempfile
import time
from pathlib import Path

from .processes import TIMEOUT, run, words

PROMPT = "ready>"


def foreground_group(pid):
    """The foreground process group of the process's controlling terminal."""
    group = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[5])
    assert group > 0, "the shell has lost its terminal"
    return group


class Tmux:
    def __init__(self, socket):
        self.socket = socket
        self.checks = itertools.count()

    def command(self, *arguments, **options):
        return run("tmux", "-u", "-S", self.socket, "-f", os.devnull, *arguments, **options).stdout

    def press(self, *keys):
        """Each is text, or one of tmux's names for a key, such as Enter or C-c."""
        for key in keys:
            self.command("send-keys", key)

    def start(self, *command):
        self.press(shlex.join(words(command)), "Enter")

    def screen(self, *options):
        return self.command("capture-pane", "-p", *options)

    def variable(self, name):
        return self.command("display-message", "-p", f"#{{{name}}}").strip()

    def wait_until(self, condition):
        """Returns the first screen that meets the condition."""
        deadline = time.monotonic() + TIMEOUT
        while not condition(screen := self.screen()):
            assert time.monotonic() < deadline, f"waited in vain, at this screen:\n{screen}"
            time.sleep(0.01)
        return screen

    def wait_for(self, *texts):
        return self.wait_until(lambda screen: all(text in screen for text in texts))

    def end_foreground_job(self):
        """A closing terminal also sends SIGCONT, which can hang LeakSanitizer's check at exit."""
        shell = int(self.variable("pane_pid"))
        job = foreground_group(shell)
        if job == shell:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(job, signal.SIGHUP)
        self.wait_until(lambda _: foreground_group(shell) != job)

    def assert_is_sane(self):
        """The shell is back, with its own screen, cursor and modes. Returns the last status."""
        self.wait_until(lambda screen: screen.rstrip().endswith(PROMPT))
        assert (self.variable("alternate_on"), self.variable("cursor_flag")) == ("0", "1")
        number = next(self.checks)  # An earlier answer may still be on the screen.
        self.press(f's=$?; clear; [ "$(stty -g)" = "$MODES" ] && echo "sane"{number}=$s=', "Enter")
        return int(self.wait_for(f"sane{number}=").split(f"sane{number}=")[1].split("=")[0])


@contextlib.contextmanager
def tmux(columns=80, lines=24):
    """The shell is sh, which leaves the terminal's modes as its commands left them."""
    terminal = Tmux(Path(tempfile.mkdtemp(dir=Path.cwd().parent), "tmux"))
    shell = f"MODES=$(stty -g) PS1='{PROMPT} ' ENV= exec sh -i"
    environment = {**os.environ, "SHELL": "/bin/sh", "TMUX": ""}
    terminal.command("new-session", "-d", "-x", columns, "-y", lines, shell, env=environment)
    try:
        terminal.wait_for(PROMPT)
        yield terminal
        terminal.end_foreground_job()
    finally:
        terminal.command("kill-server", status=None)
