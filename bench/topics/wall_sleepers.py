# SPDX-License-Identifier: GPL-3.0-or-later
"""The collector's CPU time under --wall while thousands of threads sleep."""

import os
import subprocess
import time
from collections.abc import Iterator

from ..figures import Figure, verdict
from ..profilers import CAPTURES, Hotbin, Perf
from ..running import cpu_seconds, run
from ..workloads import HERE

THREADS = 5000
START_SECONDS = 4
SECONDS = int(os.environ.get("BENCH_SECONDS", 60))
LIMIT = 0.01


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    run(["cc", "-O2", "-pthread", HERE / "sleepers.c", "-o", "sleepers"])
    for capture in CAPTURES:
        recording = hotbin.record_wall(["./sleepers", str(THREADS)], capture)
        with subprocess.Popen(
            recording, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as collector:
            assert collector.stdout
            collector.stdout.readline()
            time.sleep(START_SECONDS)
            before = cpu_seconds(collector.pid)
            time.sleep(SECONDS)
            share = (cpu_seconds(collector.pid) - before) / SECONDS
            collector.communicate()

        totals = hotbin.counts()
        whole = (totals["stacks"] - totals["truncated_stacks"]) / totals["samples"]
        yield Figure(
            f"`--wall --capture={capture}`, {THREADS:,} threads asleep for {SECONDS} s: "
            f"share of a CPU ({whole:.1%} of their time has a whole stack)",
            hotbin=f"{share:.2%}",
            perf="",
            ratio="",
            target=f"under {LIMIT:.0%}",
            result=verdict(share < LIMIT),
        )
