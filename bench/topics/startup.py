# SPDX-License-Identifier: GPL-3.0-or-later
"""The fixed cost of a recording."""

from collections.abc import Iterator

from .. import stacks
from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import interleaved, wall_time


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    ours, theirs = interleaved(
        wall_time, [hotbin.record(["true"]), perf.record(["true"])], rounds=21
    )
    yield time_figure("`record true`", ours, theirs, limit=0.1)

    with_stacks = stacks.recordings(hotbin, perf, ["true"], hertz=1000)
    ours, theirs = interleaved(wall_time, with_stacks, rounds=11)
    yield time_figure("`record -g true`", ours, theirs, limit=0.5)
