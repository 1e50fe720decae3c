# SPDX-License-Identifier: GPL-3.0-or-later
"""The collector's peak memory beside its rings, and whether it grows with the length of a run."""

import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from .. import workloads
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed

HERTZ = 10_000
MOST_MEGABYTES = 32
SAME_WITHIN = 1.05


def kibibytes(pattern: str, pid: int, name: str) -> int:
    """Adds up the pattern's matches in a file of /proc. A process that is ending has none."""
    try:
        text = Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (ProcessLookupError, PermissionError):
        return 0
    return sum(map(int, re.findall(pattern, text, re.DOTALL)))


def peak_megabytes(command: Command) -> float:
    """Watches /proc, because getrusage() would give the peak of the largest child instead."""
    peak = rings = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = kibibytes(r"VmHWM:\s+(\d+)", process.pid, "status") or peak
            rings = kibibytes(r"\[perf_event\].*?\nRss:\s+(\d+)", process.pid, "smaps") or rings
            time.sleep(0.005)
    if process.returncode != 0:
        raise CommandFailed(command, process.returncode)
    return (peak - rings) * 1024 / 1e6


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    def peaks(files: int) -> tuple[float, float]:
        build = workloads.build(files, functions=60)
        return peak_megabytes(hotbin.record(build, HERTZ)), peak_megabytes(
            perf.record(build, HERTZ)
        )

    def figure(what: str, ours: float, theirs: float, target: str, met: bool) -> Figure:
        ratio = f"{ours / theirs:.2f}"
        return Figure(what, f"{ours:.1f} MB", f"{theirs:.1f} MB", ratio, target, verdict(met))

    short, theirs = peaks(30)
    what = f"collector memory, in a build at {HERTZ // 1000} kHz"
    yield figure(what, short, theirs, f"under {MOST_MEGABYTES} MB", short < MOST_MEGABYTES)

    long, theirs = peaks(300)
    is_flat = long <= short * SAME_WITHIN and long < MOST_MEGABYTES
    yield figure("the same, ten times as long", long, theirs, "no higher", is_flat)
