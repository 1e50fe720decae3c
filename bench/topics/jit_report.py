# SPDX-License-Identifier: GPL-3.0-or-later
"""The wait between the end of a Node program and a report that names its functions."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from .. import runtimes
from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed, interleaved, run

ROUNDS = 3


def wait_for_names(steps: list[Command]) -> float:
    report = [run(step) for step in steps][-1]
    seconds = (time.monotonic_ns() - int(Path("ended").read_text())) / 1e9
    if "rows.js" not in report:
        raise CommandFailed(steps[-1], 0, "but it named none of the script's functions")
    return seconds


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    # perf inject copies each file that it writes into a cache, by default in the home directory.
    inject = ["perf", "--buildid-dir", f"{os.getcwd()}/cache", "inject", "--jit"]
    our_steps = [hotbin.record(runtimes.node(), options=["--jit"]), hotbin.report_symbols()]
    their_steps: list[Command] = [
        perf.record(runtimes.node("--perf-prof"), options=["-k", "mono"]),
        [*inject, "--input=perf.data", "--output=named.data"],
        [*perf.report_symbols(), "--input=named.data"],
    ]
    ours, theirs = interleaved(wait_for_names, [our_steps, their_steps], ROUNDS)
    yield time_figure("Node: from the end of the run to a named report", ours, theirs, 0.05)
