# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and memory that a report of callers and callees takes."""

from collections.abc import Iterator
from statistics import median

from .. import stacks
from ..figures import Figure, ratio_figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import run

RUNS = 5
PATIENCE = 30  # seconds
VARIANTS: list[tuple[str, list[str], float]] = [
    ("no inlines", ["--no-inline"], 0.05),
    ("inlines", [], 0.1),
]


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for name, command in stacks.workloads().items():
        for recording in stacks.recordings(hotbin, perf, command):
            run(recording)

        their_peak = 0
        for inlines, options, most in VARIANTS:
            # perf takes so long that one run must do.
            ours = [stacks.usage([hotbin.program, "report", "-c", *options]) for _ in range(RUNS)]
            theirs = stacks.usage([*perf.REPORT, *options], most_seconds=PATIENCE)

            what = f"`report -c`, {name}, {inlines}"
            was_stopped = theirs.wall_seconds >= PATIENCE
            remark = f" (perf stopped after {PATIENCE} s)" if was_stopped else ""
            seconds = median(use.wall_seconds for use in ours)
            yield time_figure(f"{what}: time{remark}", [seconds], [theirs.wall_seconds], most)

            # A perf that was stopped had not yet built the tree that it also needs without inlines.
            their_peak = max(their_peak, theirs.peak_bytes) if was_stopped else theirs.peak_bytes
            remark = " (perf: without inlines, as it did not finish)" if was_stopped else ""
            peak = median(use.peak_bytes for use in ours)
            yield ratio_figure(
                f"{what}: memory{remark}", [peak / 1e6], [their_peak / 1e6], "MB", 0.1
            )
