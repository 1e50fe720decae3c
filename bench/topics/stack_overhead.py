# SPDX-License-Identifier: GPL-3.0-or-later
"""The CPU time that profiling adds to a command and its collector together."""

from collections.abc import Iterator
from statistics import median

from .. import stacks
from ..figures import Figure, ratios
from ..profilers import Hotbin, Perf
from ..running import Command, interleaved

ROUNDS = 9
WORK_ROUNDS = 400


def cpu_seconds(command: Command) -> float:
    """Removes perf's file afterwards, so that the next run does not pay for that."""
    seconds = stacks.usage(command).cpu_seconds
    for file in Perf().files():
        file.unlink(missing_ok=True)
    return seconds


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    work = [*stacks.deep(60_000), str(WORK_ROUNDS)]
    flat = hotbin.record(work, stacks.HERTZ), perf.record(work, stacks.HERTZ)
    commands = [work, *stacks.recordings(hotbin, perf, work), *flat]
    alone, *profiled = interleaved(cpu_seconds, commands, ROUNDS)

    for name, (ours, theirs) in ("`-g`", profiled[:2]), ("flat", profiled[2:]):
        our_share, their_share = (median(ratios(each, alone)) - 1 for each in (ours, theirs))
        yield Figure(
            f"{name}, 35 frames: CPU time added to command and collector together",
            hotbin=f"{our_share:.1%}",
            perf=f"{their_share:.1%}",
            ratio=f"{our_share / their_share:.2f}",
            target="none",
            result="less" if our_share < their_share else "more",
        )
