# SPDX-License-Identifier: GPL-3.0-or-later
"""How many stacks are whole, and how many samples get lost when stacks are recorded."""

from collections.abc import Iterator

from .. import stacks, workloads
from ..figures import Figure, verdict
from ..losses import loss_figure
from ..profilers import Hotbin, Perf
from ..running import run

# A low rate and large rings keep perf from losing the mapping records that it unwinds by.
WHOLE_HERTZ = 1000
PERF_RINGS = "--mmap-pages=16M"
PERF_COPIES = {"its default 8 KiB": "dwarf", "its largest, 64 KiB": "dwarf,65528"}


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    run(hotbin.record(stacks.cc1plus(), WHOLE_HERTZ, ["-g"]))
    whole = stacks.whole_share(hotbin)
    for size, method in PERF_COPIES.items():
        run(perf.record(stacks.cc1plus(), WHOLE_HERTZ, [PERF_RINGS, "--call-graph", method]))
        yield Figure(
            f"`-g`, cc1plus: stacks that reach the start-up code (perf copies {size})",
            hotbin=f"{whole:.2%}",
            perf=f"{stacks.whole_share(perf):.2%}",
            ratio="",
            target="at least 99%",
            result=verdict(whole >= 0.99),
        )

    on_every_cpu = f'for cpu in $(seq {workloads.CPUS}); do "$@" & done; wait'
    for name, command in stacks.workloads().items():
        for hertz, max_share in (4000, 0.0), (10_000, 0.01):
            busy = ["sh", "-c", on_every_cpu, "sh", *command]
            for recording in stacks.recordings(hotbin, perf, busy, hertz):
                run(recording)
            what = f"`-g`, {name} on every CPU: samples lost at {hertz // 1000} kHz"
            yield loss_figure(what, hotbin, perf, max_share)
