# SPDX-License-Identifier: GPL-3.0-or-later
"""What --wall costs a program that does nothing but switch."""

from collections.abc import Iterator
from statistics import median

from ..figures import Figure, ratios, verdict
from ..profilers import CAPTURES, Hotbin, Perf
from ..running import Command, interleaved, run
from ..workloads import HERE

SWITCHES = 400_000
ROUNDS = 7
LIMIT = 1.6


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    run(["cc", "-O2", "-D_GNU_SOURCE", HERE / "switches.c", "-o", "switches"])
    work = ["./switches", str(SWITCHES)]
    recordings = [hotbin.record_wall(work, capture) for capture in CAPTURES]
    lost = [0 for _ in recordings]

    def own_time(command: Command) -> float:
        seconds = float(run(command))
        if command in recordings:
            lost[recordings.index(command)] += hotbin.lost_to_full_rings()
        return seconds

    alone, *ours = interleaved(own_time, [work, *recordings], ROUNDS)

    # It writes gigabytes, whose write-back would slow the others, so it runs last and only once.
    every_switch = ["-e", "context-switches", "-c", "1", "--call-graph", "dwarf"]
    theirs = own_time([*perf.RECORD, *every_switch, "--", *work]) / median(alone)
    their_loss = perf.totals().lost_share

    for capture, times, losses in zip(CAPTURES, ours, lost):
        slowdown = median(ratios(times, alone))
        yield Figure(
            f"`--wall --capture={capture}`, {SWITCHES:,} switches: "
            f"times the unprofiled {median(alone):.2f} s",
            hotbin=f"{slowdown:.2f}, {losses} lost",
            perf=f"{theirs:.2f}, {their_loss:.0%} lost",
            ratio=f"{slowdown / theirs:.2f}",
            target=f"at most {LIMIT}, 0 lost",
            result=verdict(slowdown <= LIMIT and not losses),
        )
