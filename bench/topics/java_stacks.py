# SPDX-License-Identifier: GPL-3.0-or-later
"""javac with no flag and no agent: how many of its stacks are whole, and what they cost."""

import shutil
from collections.abc import Iterator
from statistics import median, quantiles

from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, interleaved, run
from .agent import write_sources

MIN_WHOLE = 0.98
MAX_EXTRA_SLOWDOWN = 0.02
ROUNDS = 21

WHOLE = "`-g`, javac with no flag: Java stacks that are whole"
SLOWDOWN = "`-g`, javac with no flag: slowdown above that of flat sampling"


def whole_share(hotbin: Hotbin) -> float:
    """Of the stacks with generated code, those that start in a thread and name every frame."""
    total = whole = 0
    for stack, count in hotbin.stacks().items():
        is_unnamed = any(frame.startswith("[anon]") for frame in stack)
        if is_unnamed or "call_stub" in stack or stack[0] == "[truncated]":
            total += count
            whole += count * ("start_thread" in stack and not is_unnamed)
    return whole / total


def own_seconds(command: Command) -> float:
    """From javac's start to its exit. The collector's start-up is measured by `startup`."""
    return float(run(command).split()[-1])


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    if not shutil.which("javac"):
        yield Figure(WHOLE, hotbin="", perf="", ratio="", target="", result="needs a JDK")
        return

    javac: Command = ["javac", "-d", "classes", *write_sources()]
    captures = {"the default capture": ["-g"], "perf's copy": ["-g", "--capture=perf"]}
    for name, options in captures.items():
        run(hotbin.record(javac, options=options))
        share = whole_share(hotbin)
        yield Figure(
            f"{WHOLE}, with {name}",
            hotbin=f"{share:.2%}",
            perf="",
            ratio="",
            target=f"at least {MIN_WHOLE:.0%}",
            result=verdict(share >= MIN_WHOLE),
        )

    timed: Command = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@"; } 2>&1', "bash", *javac]
    commands = [timed, hotbin.record(timed), hotbin.record(timed, options=["-g"])]
    alone, flat, with_stacks = interleaved(own_seconds, commands, ROUNDS)
    lower, middle, upper = quantiles(ratios(with_stacks, flat))
    slowdowns = [median(ratios(each, alone)) - 1 for each in (with_stacks, flat)]
    extra = median((g - f) / a for a, f, g in zip(alone, flat, with_stacks))
    yield Figure(
        f"{SLOWDOWN} ({slowdowns[0]:.1%} against {slowdowns[1]:.1%})",
        hotbin=f"{100 * extra:.1f} points",
        perf="",
        ratio=f"{middle:.3f} ({lower:.2f} to {upper:.2f})",
        target=f"at most {100 * MAX_EXTRA_SLOWDOWN:g} points",
        result=verdict(extra <= MAX_EXTRA_SLOWDOWN),
    )
