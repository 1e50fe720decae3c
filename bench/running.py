# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs and times commands."""

import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Command = Sequence[str | Path]
Work = TypeVar("Work")


class CommandFailed(Exception):
    def __init__(self, command: Command, status: int, said: str = "") -> None:
        super().__init__(f"{' '.join(map(str, command))} gave status {status}\n{said}".strip())


def run(command: Command) -> str:
    """Returns the command's output."""
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode != 0:
        raise CommandFailed(command, result.returncode, result.stderr)
    return result.stdout


def wall_time(command: Command) -> float:
    """In seconds, until the command has ended and all its output has been read."""
    started = time.perf_counter()
    run(command)
    return time.perf_counter() - started


def cpu_seconds(pid: int) -> float:
    """What the living threads of a running process have used."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def interleaved(
    measure: Callable[[Work], float], commands: Sequence[Work], rounds: int
) -> list[list[float]]:
    """Returns each command's measurements, after a round to warm the caches.

    Each round starts with another command, so that neither drift nor order favours one.
    """
    for command in commands:
        measure(command)
    results: list[list[float]] = [[] for _ in commands]
    for first in range(rounds):
        for step in range(len(commands)):
            index = (first + step) % len(commands)
            results[index].append(measure(commands[index]))
    return results
