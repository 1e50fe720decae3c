# SPDX-License-Identifier: GPL-3.0-or-later
"""The collector's peak memory, and whether it grows with the length of a run."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .. import stacks, workloads
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed

HERTZ = 10_000
MAX_MEGABYTES = 32
MAX_GROWTH = 1.05


def kibibytes(pattern: str, pid: int, name: str) -> int:
    """Adds up the pattern's matches in a file of /proc. A process that is ending has none."""
    try:
        text = Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return 0
    return sum(map(int, re.findall(pattern, text, re.DOTALL)))


def with_helpers(pid: int) -> list[int]:
    """A collector and its helper processes, which are its descendants named hotbin-SOMETHING."""
    found = [pid]
    for other in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(FileNotFoundError, ProcessLookupError):
            stat = Path(f"/proc/{other}/stat").read_bytes()
            if (match := re.match(rb"\d+ \(hotbin-.*\) . (\d+)", stat)) and int(match[1]) in found:
                found.append(other)
    return found


def memory_kibibytes(field: str, collector: int) -> int:
    """Adds up a field of /proc/PID/status over a collector and its helper processes."""
    return sum(kibibytes(rf"{field}:\s+(\d+)", pid, "status") for pid in with_helpers(collector))


@dataclass(frozen=True)
class Peak:
    """In megabytes."""

    total: float
    without_rings: float


def peak_memory(command: Command) -> Peak:
    """Watches /proc, because getrusage() would give the peak of the largest child instead.

    Rings are pinned in memory whole, but kernels differ in how much of them they call resident.
    """
    peak = rings = resident_rings = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, memory_kibibytes("VmHWM", process.pid))
            size, resident = (
                kibibytes(rf"(?:\[perf_event\]|bpf-map).*?\n{field}:\s+(\d+)", process.pid, "smaps")
                for field in ("Size", "Rss")
            )
            if size >= rings:
                rings, resident_rings = size, max(resident, resident_rings)
            time.sleep(0.005)
    if process.returncode != 0:
        raise CommandFailed(command, process.returncode)
    own = peak - resident_rings
    return Peak((own + rings) * 1024 / 1e6, own * 1024 / 1e6)


def figure(what: str, ours: float, theirs: float, target: str = "none", result: str = "") -> Figure:
    result = result or ("more" if ours > theirs else "less")
    return Figure(
        what, f"{ours:.1f} MB", f"{theirs:.1f} MB", f"{ours / theirs:.2f}", target, result
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    both: list[Hotbin | Perf] = [hotbin, perf]
    build = workloads.build(files=30, functions=60)
    what = f"collector's peak memory, in a build at {HERTZ // 1000} kHz"
    ours, theirs = (peak_memory(each.record(build, HERTZ)) for each in both)
    yield figure(what, ours.total, theirs.total)

    short = ours.without_rings
    target, met = f"under {MAX_MEGABYTES} MB", short < MAX_MEGABYTES
    yield figure("the same, without its rings", short, theirs.without_rings, target, verdict(met))

    long_build = workloads.build(files=300, functions=60)
    ours, theirs = (peak_memory(each.record(long_build, HERTZ)) for each in both)
    long = ours.without_rings
    is_flat = long <= short * MAX_GROWTH and long < MAX_MEGABYTES
    yield figure(
        "the same, ten times as long", long, theirs.without_rings, "no higher", verdict(is_flat)
    )

    ours, theirs = map(peak_memory, stacks.recordings(hotbin, perf, build, HERTZ))
    yield figure(f"`-g`, {what}", ours.total, theirs.total)
