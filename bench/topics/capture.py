# SPDX-License-Identifier: GPL-3.0-or-later
"""The time that each way of copying stacks adds to a command, over sampling without stacks."""

from collections.abc import Iterator
from statistics import median, quantiles

from .. import stacks
from ..figures import Figure, ratios, verdict
from ..profilers import CAPTURES, Hotbin, Perf
from ..running import interleaved

ROUNDS = 31
WORK_ROUNDS = 150
LIMIT = 0.5


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    work = [*stacks.deep(60_000), str(WORK_ROUNDS)]
    options: list[list[str]] = [[], *([f"--capture={capture}"] for capture in CAPTURES)]
    flat, *copying = interleaved(
        stacks.profiled_cpu_seconds,
        [hotbin.record(work, stacks.HERTZ, each) for each in options],
        ROUNDS,
    )

    by_bpf, by_perf = ([ratio - 1 for ratio in ratios(each, flat)] for each in copying)
    ratio = median(by_bpf) / median(by_perf)
    ours, theirs = (
        "{1:.1%} ({0:.1%} to {2:.1%})".format(*quantiles(each)) for each in (by_bpf, by_perf)
    )
    yield Figure(
        "35 frames at 10 kHz: time added over flat sampling, by BPF's copy and by perf's",
        hotbin=ours,
        perf=theirs,
        ratio=f"{ratio:.2f}",
        target=f"at most {LIMIT}",
        result=verdict(median(by_bpf) <= LIMIT * median(by_perf)),
    )
