# SPDX-License-Identifier: GPL-3.0-or-later
"""How many stacks are whole, and how many samples get lost when stacks are recorded."""

import re
from collections.abc import Iterator

from .. import stacks, workloads
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf, Totals
from ..running import run


def perf_whole_share() -> float:
    """perf does not say how a stack ended, so this looks for the start-up code in it."""
    script = ["perf", "script", "--input=perf.data", "--fields=ip,sym", "--no-inline"]
    samples = run([*script, "--max-stack=4096"]).strip().split("\n\n")
    entry = re.compile(r" (_start|_dl_start_user|__libc_start_\S+)$", re.MULTILINE)
    return sum(1 for frames in samples if entry.search(frames)) / len(samples)


def describe(totals: Totals) -> str:
    return f"{totals.lost:,} of {totals.samples + totals.lost:,}"


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for recording in stacks.recordings(hotbin, perf, stacks.cc1plus()):
        run(recording)
    whole = hotbin.whole_share()
    yield Figure(
        "`-g`, cc1plus: stacks that reach the thread's entry",
        hotbin=f"{whole:.2%}",
        perf=f"{perf_whole_share():.2%}",
        ratio="",
        target="at least 99%",
        result=verdict(whole >= 0.99),
    )

    on_every_cpu = f'for cpu in $(seq {workloads.CPUS}); do "$@" & done; wait'
    for name, command in stacks.workloads().items():
        for hertz, target, share in (4000, "0", 0.0), (10_000, "under 1%", 0.01):
            busy = ["sh", "-c", on_every_cpu, "sh", *command]
            for recording in stacks.recordings(hotbin, perf, busy, hertz):
                run(recording)
            ours = hotbin.totals()
            yield Figure(
                f"`-g`, {name} on every CPU: samples lost at {hertz // 1000} kHz",
                hotbin=describe(ours),
                perf=describe(perf.totals()),
                ratio="",
                target=target,
                result=verdict(ours.lost == 0 or ours.lost < share * (ours.samples + ours.lost)),
            )
