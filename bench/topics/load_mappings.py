# SPDX-License-Identifier: GPL-3.0-or-later
"""How the collector's cost grows with the number of executable mappings in one process."""

from collections.abc import Iterator
from math import log
from statistics import median

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import interleaved, run
from ..stacks import collector_cpu_seconds
from ..workloads import HERE

FEW, MANY = 5000, 50_000


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    run(["cc", "-O2", HERE / "mappings.c", "-o", "mappings"])
    commands = [
        hotbin.record(["./mappings", str(count)], options=["--system-wide", "-g"])
        for count in (FEW, MANY)
    ]
    rounds = interleaved(collector_cpu_seconds, commands, rounds=5)
    few, many = median(rounds[0]), median(rounds[1])
    limit = MANY * log(MANY) / (FEW * log(FEW))
    run(commands[-1])
    lost = hotbin.counts()["lost_records"]
    yield Figure(
        f"collector CPU with {FEW:,} and with {MANY:,} mappings",
        hotbin=f"{1000 * few:.0f} and {1000 * many:.0f} ms, {lost:,} records lost",
        perf="",
        ratio=f"{many / few:.1f}",
        target=f"at most {limit:.1f} (n log n)",
        result=verdict(many / few <= limit),
    )
