# SPDX-License-Identifier: GPL-3.0-or-later
"""How many samples a second one collector can take from 256 CPUs."""

from collections.abc import Iterator
from statistics import median

from .. import stacks
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, run

CASES: list[tuple[str, Command, int]] = [("flat", [], 1_000_000), ("35 frames", ["-g"], 250_000)]


def rate(command: Command) -> float:
    samples, seconds = run(command).split()
    return int(samples) / float(seconds)


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    feed: Command = [hotbin.program.with_name("bench-feed"), "-e", "cpu-clock", "-F", "4000"]
    for what, options, minimum in CASES:
        command = [*feed, *options, *stacks.deep(500)]
        ours = median(rate(command) for _ in range(3))
        totals = hotbin.totals()
        is_right = totals.unmapped < 0.001 * totals.samples
        is_right &= not options or hotbin.untruncated_share() > 0.99
        yield Figure(
            f"samples a second from 256 CPUs, {what}",
            hotbin=f"{round(ours, -3):,.0f}{'' if is_right else ', with wrong results'}",
            perf="",
            ratio="",
            target=f"at least {minimum:,}",
            result=verdict(is_right and ours >= minimum),
        )
