# SPDX-License-Identifier: GPL-3.0-or-later
"""Stacks of an ordinary Go program: how many are whole, and whether they are right.

HOTBIN_TEST_GO names further `go` commands, separated by colons.
"""

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import run
from ..workloads import HERE

SOURCE = HERE.parent / "tests" / "programs" / "json.go"
ROUNDS = "3000"
HERTZ = 2000
MIN_SHARE = 0.05  # Go's profiler takes only 100 samples a second.
MAX_STANDARD_ERRORS = 4

# On a busy machine, Go's profiler puts up to a quarter of its samples there, and hotbin 0.1%.
PROFILER_ARTEFACT = "runtime.asyncPreempt"

# The frame after one of these was interrupted, or is where a goroutine would end.
FOLLOWS_NO_CALL = re.compile(r"runtime\.(asyncPreempt|sigpanic|sigreturn|sigtramp)(__\w+|0)?")
MAKES_NO_CALL = "runtime.goexit"


@dataclass(frozen=True)
class Frame:
    address: int
    functions: tuple[str, ...]  # the inlined ones first


def read_profile(go: str, path: str) -> Counter[tuple[Frame, ...]]:
    """The samples of each stack, which has its innermost frame first."""
    text = run([go, "tool", "pprof", "-raw", "-symbolize=none", path])
    samples, rest = text.split("\nLocations\n")
    frames = {
        number: Frame(int(address, 16), tuple(re.findall(r"(?m)^ *(\S+?)(?:\.abi0)? ", lines)))
        for number, address, lines in re.findall(
            r"(?m)^ *(\d+): (0x\w+) (?:M=\d+ )?(.*(?:\n {9,}\S.*)*)", rest
        )
    }
    stacks: Counter[tuple[Frame, ...]] = Counter()
    for count, numbers in re.findall(r"(?m)^ +(\d+)[ \d]*: ([\d ]+)$", samples):
        stacks[tuple(frames[number] for number in numbers.split())] += int(count)
    return stacks


class Calls:
    """The calls in a program, from its disassembly."""

    def __init__(self, path: str) -> None:
        self.starts: list[int] = []
        self.targets: dict[int, int | None] = {}  # by a call's last byte; None if it is indirect
        jumps = defaultdict(set)
        for line in run(["objdump", "--disassemble", "--insn-width=16", path]).splitlines():
            if match := re.match(r"(\w+) <", line):
                self.starts.append(int(match[1], 16))
            elif match := re.match(r" +(\w+):\t([\w ]+)\t(call|j\w+) +(\w*)", line):
                target = int(match[4], 16) if match[4] else None
                if match[3] == "call":
                    self.targets[int(match[1], 16) + len(match[2].split()) - 1] = target
                else:
                    jumps[self.starts[-1]].add(target)
        self.jumps = {
            start: {target and self.function_at(target) for target in targets} - {start}
            for start, targets in jumps.items()
        }

    def function_at(self, address: int) -> int:
        return self.starts[bisect_right(self.starts, address) - 1]

    def can_call(self, call: int, callee: int) -> bool:
        """Whether there is a call there that can lead to `callee`, with or without tail calls."""
        if call not in self.targets:
            return False
        target = self.targets[call]
        reached = {target and self.function_at(target)}
        while more := {to for at in reached if at for to in self.jumps.get(at, ())} - reached:
            reached |= more
        return None in reached or self.function_at(callee) in reached

    def is_possible(self, stack: tuple[Frame, ...]) -> bool:
        return all(
            self.can_call(caller.address, callee.address)
            for callee, caller in zip(stack, stack[1:])
            if all(self.starts[0] <= at.address <= self.starts[-1] for at in (callee, caller))
            and not FOLLOWS_NO_CALL.fullmatch(callee.functions[-1])
            and caller.functions[-1] != MAKES_NO_CALL
        )


def inclusive_shares(stacks: Counter[tuple[Frame, ...]]) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    total = stacks.total()
    for stack, count in stacks.items():
        for function in {function for frame in stack for function in frame.functions}:
            shares[function] += count / total
    return shares


def whole_figure(what: str, hotbin: Hotbin) -> Figure:
    whole = hotbin.untruncated_share()
    what += ": whole stacks"
    return Figure(what, f"{whole:.2%}", "", "", "at least 99%", verdict(whole >= 0.99))


def check_stacks(what: str, hotbin: Hotbin, go: str) -> Iterator[Figure]:
    run(hotbin.record(["./stripped", ROUNDS, "own.pprof"], HERTZ, ["-g"]))
    run([hotbin.program, "export", "--format=pprof", "-o", "hotbin.pprof"])
    stacks = read_profile(go, "hotbin.pprof")

    calls = Calls("plain")
    wrong = sum(count for stack, count in stacks.items() if not calls.is_possible(stack))
    yield Figure(
        f"{what}: stacks that the disassembly contradicts",
        f"{wrong} of {stacks.total():,}",
        "",
        "",
        "0",
        verdict(not wrong),
    )

    own = read_profile(go, "own.pprof")
    ours, theirs = inclusive_shares(stacks), inclusive_shares(own)
    errors, difference = max(
        (abs(share - ours[name]) / sqrt(share * (1 - share) / own.total()), abs(share - ours[name]))
        for name, share in theirs.items()
        if MIN_SHARE <= share < 1 and name != PROFILER_ARTEFACT
    )
    yield Figure(
        f"{what}: most significant difference from runtime/pprof in an inclusive share",
        f"{100 * difference:.1f} points, {errors:.1f} standard errors",
        "",
        "",
        f"at most {MAX_STANDARD_ERRORS} standard errors",
        verdict(errors <= MAX_STANDARD_ERRORS),
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for go in "go", *filter(None, os.environ.get("HOTBIN_TEST_GO", "").split(":")):
        version = run([go, "version"]).split()[2]
        for name, flags in ("plain", ""), ("stripped", "-s -w"):
            run(["env", "CGO_ENABLED=0", go, "build", f"-ldflags={flags}", "-o", name, SOURCE])

        for name, method in ("plain", "auto"), ("stripped", "auto"), ("stripped", "fp"):
            run(hotbin.record([f"./{name}", ROUNDS], HERTZ, ["-g", f"--unwind={method}"]))
            yield whole_figure(f"`-g --unwind={method}`, JSON in {version}, {name}", hotbin)
        yield from check_stacks(f"`-g`, JSON in {version}, stripped", hotbin, go)
