# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and memory that it takes to import a large perf.data and report its call graph."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from .. import stacks
from ..figures import Figure, ratio_figure, time_figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, run

MILLISECONDS = 4750  # At 8.4 kB a sample, this makes 400 MB.
TIMES = 10
MAX_GROWTH = 12


def record(perf: Perf, milliseconds: int, output: str) -> None:
    command = perf.record(
        stacks.deep(milliseconds), stacks.HERTZ, ["--call-graph", "dwarf", f"--output={output}"]
    )
    run(["sh", "-c", '"$@" >piped.data', "sh", *command])


def against_perf(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    record(perf, MILLISECONDS, "perf.data")
    what = f"import and `report -c`, {Path('perf.data').stat().st_size / 1e6:.0f} MB"
    both: Command = [
        "sh",
        "-c",
        '"$0" import perf.data && "$0" report -c --no-inline',
        hotbin.program,
    ]
    ours = stacks.typical_cost(both)
    theirs = stacks.typical_cost([*perf.REPORT, "--no-inline"])
    Path("perf.data").unlink()

    what += theirs.remark
    yield time_figure(f"{what}: time", [ours.seconds], [theirs.seconds], 0.25)
    yield ratio_figure(f"{what}: memory", [ours.megabytes], [theirs.megabytes], "MB", 0.25)


def cost_of_copies(hotbin: Hotbin, copies: int) -> tuple[float, int]:
    """CPU seconds, with the feed's, and the samples imported. Later copies omit the header."""
    feed = "; ".join(["cat piped.data", *["tail -c +17 piped.data"] * (copies - 1)])
    importing = stacks.usage(["bash", "-c", f'exec "$0" import - < <({feed})', hotbin.program])
    reporting = stacks.usage([hotbin.program, "report", "-c", "--no-inline"])
    return importing.cpu_seconds + reporting.cpu_seconds, hotbin.totals().samples


def growth(hotbin: Hotbin, perf: Perf) -> Figure:
    record(perf, MILLISECONDS, "-")
    before = [cost_of_copies(hotbin, 1) for _ in range(TIMES // 2)]
    large, many = cost_of_copies(hotbin, TIMES)
    after = [cost_of_copies(hotbin, 1) for _ in range(TIMES // 2)]
    small, few = mean(seconds for seconds, _ in before + after), before[0][1]
    return Figure(
        "the same, and ten times the size: CPU",
        hotbin=f"{small:.2f} s, {large:.2f} s",
        perf="",
        ratio=f"{large / small:.1f}",
        target=f"at most {MAX_GROWTH}",
        result=verdict(large / small <= MAX_GROWTH and many == TIMES * few),
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    yield from against_perf(hotbin, perf)
    yield growth(hotbin, perf)
