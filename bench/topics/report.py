# SPDX-License-Identifier: GPL-3.0-or-later
"""The time to list the functions of a profile of the C compiler."""

from collections.abc import Iterator

from .. import workloads
from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import interleaved, run, wall_time

SAMPLES = 45_000
HERTZ = 10_000


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    trial_files = 6
    run(hotbin.record(workloads.build(trial_files, functions=60), HERTZ))
    files = round(trial_files * SAMPLES / hotbin.totals().samples)

    build = workloads.build(files, functions=60)
    run(hotbin.record(build, HERTZ))
    run(perf.record(build, HERTZ))
    ours, theirs = interleaved(
        wall_time, [hotbin.report_symbols(), perf.report_symbols()], rounds=11
    )

    what = f"`report -l` on {hotbin.totals().samples:,} samples (perf: {perf.totals().samples:,})"
    yield time_figure(what, ours, theirs, limit=0.1)
