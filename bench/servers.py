# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a server or a profiler in the background."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .running import Command, CommandFailed


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextlib.contextmanager
def until_interrupted(command: Command) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
            if process.poll() is not None:
                raise CommandFailed(command, process.returncode, "before it was interrupted")
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def recording(command: Command) -> Iterator[None]:
    """Enters the block once `hotbin record` has begun."""
    shutil.rmtree("hotbin_data", ignore_errors=True)
    with until_interrupted(command) as pid:
        while not Path("hotbin_data/current").exists():
            if ended := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                raise CommandFailed(command, ended.si_status)
            time.sleep(0.01)
        yield
