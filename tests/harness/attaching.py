# SPDX-License-Identifier: GPL-3.0-or-later
"""A process that acts on orders, and a collector that watches it from the background."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from .driver import SAMPLING, Hotbin
from .processes import TIMEOUT, words
from .programs import build

# Every page fault in user code is a sample, so counts are exact.
FAULTS = ("-e", "page-faults:1:0:0:1")

PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)


class Background(subprocess.Popen):
    """A process group of its own, which ends with the `with` block."""

    def __init__(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(words(command), text=True, start_new_session=True, **{**pipes, **options})

    def __exit__(self, *exception):
        if self.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        super().__exit__(*exception)

    def order(self, *order):
        """Returns the id of the thread that did it. See puppet.c."""
        print(*order, file=self.stdin, flush=True)
        return int(self.stdout.readline())

    def finish(self, number=None, status=0):
        """Closes its input, or sends that signal, and awaits the end. Returns the messages."""
        if number:
            self.send_signal(number)
        messages = self.communicate(timeout=TIMEOUT)[1]
        assert self.returncode == status, messages
        return messages


@contextlib.contextmanager
def puppet(user=None):
    user = user or Hotbin()
    user.require_sampling()
    program = "./puppet" if Path("puppet").exists() else build("puppet.c")
    with Background(program, **user.identity) as process:
        process.stdout.readline()
        yield process


@contextlib.contextmanager
def watching(
    *arguments, sampling=SAMPLING, directory="hotbin_data", user=None, under=(), **options
):
    """Runs `hotbin record` into a new directory, and enters the block once it has begun."""
    user = user or Hotbin()
    command = [
        *under,
        user.program,
        "record",
        *user.capture,
        *sampling,
        "-d",
        directory,
        *arguments,
    ]
    with Background(*command, **user.identity, **options) as collector:
        session = Path(directory, "current")
        wait_until(lambda: session.exists() or collector.poll() is not None)
        assert session.exists(), collector.stderr.read()
        yield collector
