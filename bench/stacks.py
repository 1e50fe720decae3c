# SPDX-License-Identifier: GPL-3.0-or-later
"""What the topics on call stacks share: their workloads, command lines and gauges."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from .profilers import Hotbin, Perf
from .running import Command, run, wall_time
from .workloads import HERE

HERTZ = 10_000
MAX_RUNS = 5
TIMEOUT = 30  # seconds
START_UP_CODE = re.compile(r"_start|_dl_start_user|__libc_start_.*")

CXX_SOURCE = """
    #include <regex>
    bool matches(const std::string &text, const char *pattern) {
        return std::regex_search(text, std::regex(pattern));
    }"""

PYTHON_SOURCE = """
import argparse, ast, inspect, json, time
source = inspect.getsource(argparse)
while time.process_time() < 3:
    json.loads(json.dumps(sorted(ast.unparse(ast.parse(source)).split(), key=str.lower)))
"""


def deep(milliseconds: int, processes: int = 1) -> Command:
    run(["cc", "-O2", "-g", "-fomit-frame-pointer", HERE / "deep.c", "-o", "deep"])
    return ["./deep", str(milliseconds), str(processes)]


def cc1plus() -> Command:
    Path("unit.cc").write_text(CXX_SOURCE)
    return ["g++", "-O2", "-S", "unit.cc", "-o", "/dev/null"]


def workloads() -> dict[str, Command]:
    return {
        "35 frames": deep(4000),
        "cc1plus": cc1plus(),
        "Python": [sys.executable, "-c", PYTHON_SOURCE],
    }


def recordings(
    hotbin: Hotbin, perf: Perf, command: Command, hertz: int = HERTZ
) -> tuple[Command, Command]:
    return (
        hotbin.record(command, hertz, ["-g"]),
        perf.record(command, hertz, ["--call-graph", "dwarf"]),
    )


def whole_share(profiler: Hotbin | Perf) -> float:
    """perf does not say how a stack ended, so for both, a whole one holds the start-up code."""
    counts = profiler.stacks()
    whole = sum(n for stack, n in counts.items() if any(map(START_UP_CODE.fullmatch, stack)))
    return whole / counts.total()


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float  # of the command and all its descendants
    peak_bytes: int


def usage(command: Command) -> Usage:
    if not Path("usage").exists():
        run(["cc", "-O2", HERE / "usage.c", "-o", "usage"])
    wall = wall_time(["./usage", "usage.txt", *command])
    cpu, kibibytes = Path("usage.txt").read_text().split()
    return Usage(wall, float(cpu), int(kibibytes) * 1024)


def split_cpu_seconds(recording: Command) -> tuple[float, float]:
    """The CPU time of a profiler with its helper processes, and that of the profiled command."""
    start = recording.index("--") + 1
    total = usage([*recording[:start], "./usage", "profiled.txt", *recording[start:]])
    profiled = float(Path("profiled.txt").read_text().split()[0])
    return total.cpu_seconds - profiled, profiled


def collector_cpu_seconds(recording: Command) -> float:
    return split_cpu_seconds(recording)[0]


def profiled_cpu_seconds(recording: Command) -> float:
    """It includes the interrupts that take the samples, unless the kernel accounts those apart."""
    return split_cpu_seconds(recording)[1]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    @property
    def was_stopped(self) -> bool:
        return self.seconds >= TIMEOUT

    @property
    def remark(self) -> str:
        """For a row in which this is perf's cost."""
        return f" (perf stopped after {TIMEOUT} s)" if self.was_stopped else ""


def typical_cost(command: Command) -> Cost:
    """The medians of MAX_RUNS runs, or of those that start within TIMEOUT. None lasts longer."""
    script = f'timeout -k 1 {TIMEOUT} "$@"; case $? in 0|124|137) ;; *) exit 1; esac'
    runs: list[Usage] = []
    while len(runs) < MAX_RUNS and sum(each.wall_seconds for each in runs) < TIMEOUT:
        runs.append(usage(["sh", "-c", script, "sh", *command]))
    return Cost(
        median(each.wall_seconds for each in runs), median(each.peak_bytes for each in runs) / 1e6
    )
