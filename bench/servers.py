# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a server or a profiler in the background."""

import contextlib
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .running import Command


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextlib.contextmanager
def until_interrupted(command: Command) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def recording(command: Command) -> Iterator[None]:
    """Enters the block once `hotbin record` has begun."""
    shutil.rmtree("hotbin_data", ignore_errors=True)
    with until_interrupted(command):
        while not Path("hotbin_data/current").exists():
            time.sleep(0.01)
        yield
