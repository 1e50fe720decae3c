# SPDX-License-Identifier: GPL-3.0-or-later
"""The cost of recording a program that maps and unmaps code all the time."""

from collections.abc import Iterator
from pathlib import Path

from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import interleaved, run
from ..stacks import usage
from ..workloads import HERE

CALLS = 20_000


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    Path("plugin.c").write_text("int plugin(void) { return 0; }\n")
    run(["cc", "-O2", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"])
    run(["cc", "-O2", HERE / "dlopen.c", "-o", "dlopen", "-ldl"])
    command = ["./dlopen", "./plugin.so", str(CALLS)]
    recordings = [hotbin.record(command), perf.record(command)]
    ours, theirs = interleaved(lambda recording: usage(recording).cpu_seconds, recordings, rounds=7)
    what = f"{CALLS:,} `dlopen` calls: CPU time of command and collector"
    yield time_figure(what, ours, theirs, limit=1.25)
