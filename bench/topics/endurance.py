# SPDX-License-Identifier: GPL-3.0-or-later
"""Ten minutes, system-wide, over 100,000 short processes. BENCH_SECONDS sets another length."""

import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import CommandFailed
from .memory import memory_kibibytes

PROCESSES_A_SECOND = 100_000 / 600
MAX_MEGABYTES = 128
MAX_GROWTH = 1.1
PROGRAMS = (["true"], ["ls", "-l", "/"], ["sh", "-c", ":"], ["date"], ["sort", "/etc/passwd"])


@dataclass
class Peaks:
    megabytes: float = 0
    descriptors: int = 0

    def watch(self, pid: int) -> None:
        resident = memory_kibibytes("VmRSS", pid) * 1024 / 1e6
        self.megabytes = max(self.megabytes, resident)
        self.descriptors = max(self.descriptors, len(os.listdir(f"/proc/{pid}/fd")))


def run_processes(count: int, collector: int) -> Peaks:
    """At an even pace, or as fast as the machine can."""
    peaks = Peaks()
    began = time.monotonic()
    for index in range(count):
        time.sleep(max(0, began + index / PROCESSES_A_SECOND - time.monotonic()))
        subprocess.run(PROGRAMS[index % len(PROGRAMS)], stdout=subprocess.DEVNULL, check=True)
        if index % 16 == 0:
            peaks.watch(collector)
    return peaks


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    count = round(float(os.environ.get("BENCH_SECONDS", 600)) * PROCESSES_A_SECOND)
    command = hotbin.record(["sh", "-c", "echo; exec cat"], options=["--system-wide", "-g"])
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as collector:
        if collector.stdout and collector.stdout.readline():
            early = run_processes(count // 10, collector.pid)
            late = run_processes(count - count // 10, collector.pid)
        said = collector.communicate()[1]
    if collector.returncode != 0:
        raise CommandFailed(command, collector.returncode, said)

    def figure(what: str, ours: str, target: str, met: bool) -> Figure:
        return Figure(what, ours, "", "", target, verdict(met))

    totals = hotbin.counts()
    lost = hotbin.lost_to_full_rings()
    yield figure(
        f"system-wide `-g` over {count:,} short processes",
        f"{lost:,} lost to full rings, {totals['unmapped']:,} of {totals['samples']:,} unmapped",
        "0 lost, under 0.1% unmapped",
        lost == 0 and totals["unmapped"] < 0.001 * totals["samples"],
    )
    yield figure(
        "its memory, in the first tenth and after",
        f"{early.megabytes:.1f} and {late.megabytes:.1f} MB",
        f"stable, under {MAX_MEGABYTES} MB",
        late.megabytes <= min(early.megabytes * MAX_GROWTH, MAX_MEGABYTES),
    )
    yield figure(
        "its descriptors, likewise",
        f"{early.descriptors} and {late.descriptors}",
        "stable",
        late.descriptors <= early.descriptors * MAX_GROWTH,
    )
