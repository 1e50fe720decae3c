# SPDX-License-Identifier: GPL-3.0-or-later
"""How the collector's cost grows with the number of code loads at reused addresses."""

import json
from collections.abc import Iterator
from math import log
from statistics import median

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import interleaved, run
from ..stacks import collector_cpu_seconds
from ..workloads import HERE

FEW, MANY = 50_000, 500_000


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    run(["cc", "-O2", HERE / "code_loads.c", "-o", "code_loads"])
    commands = [hotbin.record(["./code_loads", str(count)], 10_000) for count in (FEW, MANY)]
    rounds = interleaved(collector_cpu_seconds, commands, rounds=3)
    few, many = median(rounds[0]), median(rounds[1])
    limit = MANY * log(MANY) / (FEW * log(FEW))
    run(commands[-1])
    rows = json.loads(run([hotbin.program, "report", "--format=json", "--by=image"]))["rows"]
    samples = {row["image"]: row["samples"] for row in rows}
    unnamed = samples.get("[anon]", 0)
    yield Figure(
        f"collector CPU with {FEW:,} and with {MANY:,} code loads",
        hotbin=f"{1000 * few:.0f} and {1000 * many:.0f} ms, {unnamed:,} samples unnamed",
        perf="",
        ratio=f"{many / few:.1f}",
        target=f"at most {limit:.1f} (n log n)",
        result=verdict(many / few <= limit and "[jit]" in samples and not unnamed),
    )
