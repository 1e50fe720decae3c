# SPDX-License-Identifier: GPL-3.0-or-later
"""How the time of every view and export grows with ten times the samples and threads."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, run
from ..stacks import Usage, usage

SIZES = {"small": (100_000, 500), "large": (1_000_000, 5_000)}  # samples and threads
MAX_GROWTH = 15
MIN_ROUNDS, MAX_ROUNDS = 3, 11
ENOUGH_SECONDS = 8  # of one command's large runs

# The name of each session, with its seed and kind.
SESSIONS = {"previous": ["1"], "current": ["2"], "traced": ["2", "trace"], "wall": ["2", "wall"]}

SIDES = "{ session:previous } { }"
COMMANDS = [
    "report",
    "report session:wall",
    "report -l",
    "report -d",
    "report --by tid,symbol",
    "report --xml",
    "report --inclusive",
    "report --inclusive --by tid",
    "report -c",
    "report -c --xml",
    "report -c --by tid",
    "report -c --by tid --format=csv",
    "report -c --by tid --format=json",
    "report --tree",
    "report --tree --by tid",
    "report --tree --invert",
    "report --tree --focus '*Layer12*' --hide-frames '*Layer2*'",
    f"report -l {SIDES}",
    f"report --inclusive {SIDES}",
    f"report --tree {SIDES}",
    f"report --tree --invert {SIDES}",
    "export --format=folded",
    "export --format=folded --invert",
    "export --format=html",
    "export --format=firefox",
    "export --format=pprof",
    "export --format=callgrind",
    f"export --format=folded {SIDES}",
    f"export --format=html {SIDES}",
    "script session:traced",
]


def make_sessions(hotbin: Hotbin, size: str) -> None:
    Path(size).mkdir()
    maker: Command = [hotbin.program.with_name("bench-threads"), *map(str, SIZES[size])]
    for name, arguments in SESSIONS.items():
        run(["sh", "-c", f'exec "$@" >{size}/{name}', "sh", *maker, *arguments])


def alternate(command: Command) -> tuple[list[Usage], list[Usage]]:
    """Returns the small runs and the large ones. A quick command gets more, as it varies more."""
    small: list[Usage] = []
    large: list[Usage] = []
    while len(large) < MIN_ROUNDS or (
        len(large) < MAX_ROUNDS and sum(one.cpu_seconds for one in large) < ENOUGH_SECONDS
    ):
        small.append(usage([*command, "--session-dir=small"]))
        large.append(usage([*command, "--session-dir=large"]))
    return small, large


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    for size in SIZES:
        make_sessions(hotbin, size)

    for words in COMMANDS:
        runs = alternate([hotbin.program, *shlex.split(words), "-o", "/dev/null"])
        small, large = ([one.cpu_seconds for one in each] for each in runs)
        growth = median(ratios(large, small))
        peak = runs[-1][-1].peak_bytes / 1e6
        yield Figure(
            f"`{words.replace(SIDES, '{ A } { B }')}`",
            hotbin=f"{median(small):.2f} and {median(large):.2f} s, {peak:,.0f} MB",
            perf="",
            ratio=f"{growth:.1f}",
            target=f"at most {MAX_GROWTH}",
            result=verdict(growth <= MAX_GROWTH),
        )
