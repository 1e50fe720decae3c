# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and memory that a report of callers and callees takes."""

from collections.abc import Iterator

from .. import stacks
from ..figures import Figure, ratio_figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import run

VARIANTS: list[tuple[str, list[str], float]] = [
    ("no inlines", ["--no-inline"], 0.05),
    ("inlines", [], 0.1),
]


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for name, command in stacks.workloads().items():
        for recording in stacks.recordings(hotbin, perf, command):
            run(recording)

        their_peak = 0.0
        for inlines, options, limit in VARIANTS:
            ours = stacks.typical_cost([hotbin.program, "report", "-c", *options])
            theirs = stacks.typical_cost([*perf.REPORT, *options])
            what = f"`report -c`, {name}, {inlines}"
            yield time_figure(
                f"{what}: time{theirs.remark}", [ours.seconds], [theirs.seconds], limit
            )

            # A perf that was stopped had not yet built the tree that it also needs without inlines.
            their_peak = max(their_peak if theirs.was_stopped else 0, theirs.megabytes)
            remark = " (perf: without inlines, as it did not finish)" if theirs.was_stopped else ""
            yield ratio_figure(f"{what}: memory{remark}", [ours.megabytes], [their_peak], "MB", 0.1)
