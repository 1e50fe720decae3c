# SPDX-License-Identifier: GPL-3.0-or-later
"""How much longer a command takes when it is sampled, with no CPU left idle for the profiler."""

from collections.abc import Iterator
from statistics import median, quantiles

from .. import workloads
from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, interleaved, run


def own_time(command: Command) -> float:
    return float(run(command))


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    work = workloads.arithmetic(400, processes=workloads.CPUS)
    for hertz in 1000, 10_000:
        commands = [work, hotbin.record(work, hertz), perf.record(work, hertz)]
        alone, ours, theirs = interleaved(own_time, commands, rounds=15)
        lower, middle, upper = quantiles(ratios(ours, theirs))
        yield Figure(
            f"the command's slowdown at {hertz // 1000} kHz",
            hotbin=f"{median(ratios(ours, alone)) - 1:.1%}",
            perf=f"{median(ratios(theirs, alone)) - 1:.1%}",
            ratio=f"{middle:.3f}",
            target="at most 1",
            result="no difference" if lower <= 1 <= upper else verdict(middle <= 1),
        )
