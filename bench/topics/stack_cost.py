# SPDX-License-Identifier: GPL-3.0-or-later
"""What recording call stacks costs, in the collector's CPU time and on disk."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .. import stacks
from ..figures import Figure, ratio_figure
from ..profilers import Hotbin, Perf
from ..running import Command

ROUNDS = 3
LIMITS = {"35 frames": 0.2, "cc1plus": 0.35, "Python": 0.35}


@dataclass
class CostsPerSample:
    microseconds: list[float] = field(default_factory=list)
    sizes: list[float] = field(default_factory=list)

    def add(self, profiler: Hotbin | Perf, recording: Command) -> None:
        """Removes the recording afterwards, so that the next one does not pay for that."""
        seconds = stacks.collector_cpu_seconds(recording)
        samples = profiler.totals().samples
        self.microseconds.append(seconds * 1e6 / samples)
        self.sizes.append(sum(file.stat().st_size for file in profiler.files()) / samples)
        for file in profiler.files():
            file.unlink()


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for name, command in stacks.workloads().items():
        our_recording, their_recording = stacks.recordings(hotbin, perf, command)
        ours, theirs = CostsPerSample(), CostsPerSample()
        for _ in range(ROUNDS):
            ours.add(hotbin, our_recording)
            theirs.add(perf, their_recording)

        what = f"`-g`, {name}: collector CPU per sample"
        yield ratio_figure(what, ours.microseconds, theirs.microseconds, "µs", LIMITS[name])
        what = f"`-g`, {name}: disk space per sample"
        yield ratio_figure(what, ours.sizes, theirs.sizes, "B", limit=0.002)
