# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples that are lost, or that fall in no known mapping, under pressure."""

from collections.abc import Iterator

from .. import workloads
from ..figures import Figure, verdict
from ..losses import loss_figure
from ..profilers import Hotbin, Perf, Totals
from ..running import run

HERTZ = 20_000


def describe(totals: Totals) -> str:
    return f"{totals.unmapped:,} of {totals.samples:,}"


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for what, command in {
        "every CPU busy": workloads.arithmetic(2000, processes=workloads.CPUS),
        "a build of 2,000 short processes": workloads.build(files=667, functions=1),
    }.items():
        run(hotbin.record(command, HERTZ))
        run(perf.record(command, HERTZ))
        yield loss_figure(f"{HERTZ // 1000} kHz, {what}: samples lost", hotbin, perf)
        ours = hotbin.totals()
        yield Figure(
            f"{HERTZ // 1000} kHz, {what}: samples unmapped",
            hotbin=describe(ours),
            perf=describe(perf.totals()),
            ratio="",
            target="under 0.1%",
            result=verdict(ours.unmapped < 0.001 * ours.samples),
        )
