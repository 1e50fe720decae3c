# SPDX-License-Identifier: GPL-3.0-or-later
"""The fixed cost of a system-wide recording on a crowded machine."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack

from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import interleaved, wall_time

PROCESSES = 2000


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    commands = [
        hotbin.record(["true"], options=["--system-wide", "-g"]),
        perf.record(["true"], options=["-a", "-g"]),
    ]
    with ExitStack() as crowd:
        # They all end when the pipe closes, even if this process is killed.
        reading, writing = os.pipe()
        with open(reading) as source, open(writing, "w"):
            for _ in range(PROCESSES):
                crowd.enter_context(subprocess.Popen(["cat"], stdin=source))
            ours, theirs = interleaved(wall_time, commands, rounds=7)
    yield time_figure(f"system-wide start-up among {PROCESSES:,} processes", ours, theirs, limit=1)
