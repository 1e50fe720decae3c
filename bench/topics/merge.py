# SPDX-License-Identifier: GPL-3.0-or-later
"""How the time and memory of a merge grow from 100 sessions to 1,000."""

import shutil
from collections.abc import Iterator
from statistics import median

from .. import workloads
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import run
from ..stacks import usage

FEW, MANY = 100, 1000
HERTZ = 10_000
ROUNDS = 5


def costs(hotbin: Hotbin, sessions: list[str]) -> tuple[float, float]:
    """CPU milliseconds and peak megabytes."""
    rounds = [usage([hotbin.program, "merge", *sessions]) for _ in range(ROUNDS)]
    return (
        1000 * median(one.cpu_seconds for one in rounds),
        median(one.peak_bytes for one in rounds) / 1e6,
    )


def growth(what: str, few: float, many: float, unit: str, limit: float) -> Figure:
    amounts = f"{few:,.1f} and {many:,.1f} {unit}"
    return Figure(
        what, amounts, "", f"{many / few:.2f}", f"at most {limit:g}", verdict(many <= limit * few)
    )


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    sizes = f"{FEW} and {MANY:,}"
    sessions = [f"session{number}" for number in range(MANY)]

    work = workloads.arithmetic(millions_of_steps=1)
    for session in sessions:
        run(hotbin.record(work, HERTZ))
        shutil.copy("hotbin_data/current", session)
    few, many = costs(hotbin, sessions[:FEW]), costs(hotbin, sessions)
    yield growth(f"merging {sizes} short runs: CPU", few[0], many[0], "ms", 12)

    run(hotbin.record(workloads.build(files=2, functions=20), HERTZ, ["-g"]))
    samples = hotbin.totals().samples
    for session in sessions:
        shutil.copy("hotbin_data/current", session)
    few, many = costs(hotbin, sessions[:FEW]), costs(hotbin, sessions)
    if hotbin.totals().samples != MANY * samples:
        raise AssertionError("the merge lost samples")
    what = f"merging {sizes} copies of {samples:,} stacks"
    yield growth(f"{what}: CPU", few[0], many[0], "ms", 12)
    yield growth(f"{what}: memory", few[1], many[1], "MB", 1.1)
