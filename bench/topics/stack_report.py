# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and memory that a report of callers and callees takes."""

from collections.abc import Iterator

from .. import stacks
from ..figures import Figure, ratio_figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import run

ROUNDS = 3
VARIANTS: list[tuple[str, list[str], float]] = [
    ("no inlines", ["--no-inline"], 0.05),
    ("inlines", [], 0.1),
]


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for name, command in stacks.workloads().items():
        for recording in stacks.recordings(hotbin, perf, command):
            run(recording)

        for inlines, options, most in VARIANTS:
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append(stacks.usage([hotbin.program, "report", "-c", *options]))
                theirs.append(stacks.usage([*perf.REPORT, *options]))

            what = f"`report -c`, {name}, {inlines}"
            our_times, their_times = ([use.wall_seconds for use in uses] for uses in (ours, theirs))
            yield time_figure(f"{what}: time", our_times, their_times, most)
            our_peaks, their_peaks = (
                [use.peak_bytes / 1e6 for use in uses] for uses in (ours, theirs)
            )
            yield ratio_figure(f"{what}: memory", our_peaks, their_peaks, "MB", most=0.1)
