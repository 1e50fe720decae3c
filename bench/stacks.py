# SPDX-License-Identifier: GPL-3.0-or-later
"""What the topics on call stacks share: their workloads, command lines and gauges."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .profilers import Hotbin, Perf
from .running import Command, run, wall_time
from .workloads import HERE

HERTZ = 10_000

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
        "35 frames": deep(5000),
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


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float  # of all the command's threads, and none of its children
    peak_bytes: int


def usage(command: Command, most_seconds: int = 0) -> Usage:
    """With a limit, the command is stopped there, and `cpu_seconds` is not its own."""
    if most_seconds:
        stopped = f'timeout -k 1 {most_seconds} "$@"; case $? in 0|124|137) ;; *) exit 1; esac'
        command = ["sh", "-c", stopped, "sh", *command]
    if not Path("usage").exists():
        run(["cc", "-O2", HERE / "usage.c", "-o", "usage"])
    wall = wall_time(["./usage", "usage.txt", *command])
    cpu, kibibytes = Path("usage.txt").read_text().split()
    return Usage(wall, float(cpu), int(kibibytes) * 1024)
