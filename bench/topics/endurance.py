# SPDX-License-Identifier: GPL-3.0-or-later
"""Ten minutes, system-wide, over 100,000 short processes. BENCH_SECONDS sets another length.

Two collectors run at once, one with -g and one with --wall. Both use BPF where it is allowed.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed, run
from .memory import memory_kibibytes

PROCESSES_A_SECOND = 100_000 / 600
MAX_MEGABYTES = 128
MAX_GROWTH = 1.1
PROGRAMS = (["true"], ["ls", "-l", "/"], ["sh", "-c", ":"], ["date"], ["sort", "/etc/passwd"])
MODES = "-g", "--wall"

# A collector learns of an exit within a second, and then lets go of what the process needed.
SETTLING_SECONDS = 2

# BPF_MAP_TYPE_HASH. The other types are arrays, rings, and caches that drop their oldest entries.
HASH_MAP = "1"

PYTHON = "import time\ndef visit(): time.sleep(0.3); sum(range(300_000))\nvisit()"
JAVA = """
public class Visitor {
    public static void main(String[] words) throws Exception {
        for (long end = System.nanoTime() + 300_000_000L; System.nanoTime() < end;)
            Long.toString(end, 7);
        Thread.sleep(500);
    }
}"""


@dataclass(frozen=True)
class Runtime:
    name: str
    command: Command
    function: str  # a glob for one that is in its stacks
    every: int  # it is started once for this many processes


def available_runtimes() -> list[Runtime]:
    # One in 50 makes more Pythons in ten minutes than BPF keeps track of.
    runtimes = [Runtime("Python", [sys.executable, "-ISc", PYTHON], "py::visit:*", 50)]
    if shutil.which("javac"):
        Path("Visitor.java").write_text(JAVA)
        run(["javac", "Visitor.java"])
        runtimes.append(Runtime("Java", ["java", "Visitor"], "Visitor.main*", 1000))
    return runtimes


@dataclass
class Usage:
    """The first two are peaks. The others are taken when the processes have ended."""

    megabytes: float = 0
    descriptors: int = 0
    bpf_objects: dict[str, int] = field(default_factory=dict)
    map_entries: int = 0

    def watch(self, pid: int) -> None:
        resident = memory_kibibytes("VmRSS", pid) * 1024 / 1e6
        self.megabytes = max(self.megabytes, resident)
        self.descriptors = max(self.descriptors, len(os.listdir(f"/proc/{pid}/fd")))

    def count_bpf(self, pid: int) -> None:
        text = ""
        for path in Path(f"/proc/{pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                text += path.read_text()
        for kind in "map", "prog", "link":
            self.bpf_objects[kind] = len(set(re.findall(rf"(?m)^{kind}_id:\s+(\d+)", text)))
        for kind, number in re.findall(r"(?ms)^map_type:\s+(\d+).*?^map_id:\s+(\d+)", text):
            if kind == HASH_MAP:
                entries = run(["bpftool", "--json", "map", "dump", "id", number])
                self.map_entries += len(json.loads(entries))

    def describe_bpf(self) -> str:
        return "/".join(map(str, self.bpf_objects.values()))


def run_processes(count: int, runtimes: list[Runtime], collectors: list[int]) -> list[Usage]:
    """At an even pace, or as fast as the machine can. The runtimes run beside the others."""
    usages = [Usage() for _ in collectors]
    visitors: list[subprocess.Popen[bytes]] = []
    began = time.monotonic()
    for index in range(count):
        time.sleep(max(0, began + index / PROCESSES_A_SECOND - time.monotonic()))
        subprocess.run(PROGRAMS[index % len(PROGRAMS)], stdout=subprocess.DEVNULL, check=True)
        visitors += (subprocess.Popen(each.command) for each in runtimes if index % each.every == 0)
        if index % 16 == 0:
            visitors = [visitor for visitor in visitors if visitor.poll() is None]
            for usage, pid in zip(usages, collectors):
                usage.watch(pid)

    for visitor in visitors:
        visitor.wait()
    time.sleep(SETTLING_SECONDS)
    for usage, pid in zip(usages, collectors):
        usage.count_bpf(pid)
    return usages


@contextlib.contextmanager
def collecting(hotbin: Hotbin, mode: str) -> Iterator[int]:
    """Records into a directory that is named after the mode. Gives the collector's pid."""
    sampling = ["-e", "cpu-clock", "-F", "1000"] if mode == "-g" else []
    command: Command = [hotbin.program, "record", "--system-wide", mode, *sampling]
    command = [*command, f"--session-dir=./{mode}", "sh", "-c", "echo; exec cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as collector:
        has_started = collector.stdout and collector.stdout.readline()
        if has_started:
            yield collector.pid
        said = collector.communicate()[1]
    if collector.returncode != 0 or not has_started:
        raise CommandFailed(command, collector.returncode, said)


def figure(what: str, ours: str, target: str, met: bool) -> Figure:
    return Figure(what, ours, "", "", target, verdict(met))


def report(hotbin: Hotbin, mode: str, *options: str) -> str:
    return run([hotbin.program, "report", "--format=json", f"--session-dir=./{mode}", *options])


def loss_figure(hotbin: Hotbin, mode: str, count: int) -> Figure:
    totals = json.loads(report(hotbin, mode))["totals"]
    lost = totals["lost"] + totals["lost_records"]
    return figure(
        f"system-wide `{mode}` over {count:,} short processes",
        f"{lost:,} lost to full rings, {totals['unmapped']:,} of {totals['samples']:,} unmapped",
        "0 lost, under 0.1% unmapped",
        lost == 0 and totals["unmapped"] < 0.001 * totals["samples"],
    )


def runtime_figure(hotbin: Hotbin, mode: str, runtime: Runtime, started: int) -> Figure:
    """Processes that had the same pid count as one."""
    rows = json.loads(report(hotbin, mode, "--by=pid", f"--focus={runtime.function}"))["rows"]
    return figure(
        f"its {runtime.name} processes that have their own frames",
        f"{len(rows):,} of {started:,}",
        "at least 90%",
        len(rows) >= 0.9 * started,
    )


def usage_figures(early: Usage, late: Usage) -> Iterator[Figure]:
    yield figure(
        "its memory, in the first tenth and after",
        f"{early.megabytes:.1f} and {late.megabytes:.1f} MB",
        f"stable, under {MAX_MEGABYTES} MB",
        late.megabytes <= min(early.megabytes * MAX_GROWTH, MAX_MEGABYTES),
    )
    yield figure(
        "its descriptors, likewise",
        f"{early.descriptors} and {late.descriptors}",
        "stable",
        late.descriptors <= early.descriptors * MAX_GROWTH,
    )
    yield figure(
        "its BPF maps/programs/links, and the entries of its hash maps",
        f"{early.describe_bpf()} and {late.describe_bpf()}; "
        f"{early.map_entries:,} and {late.map_entries:,}",
        "the same; stable",
        late.bpf_objects == early.bpf_objects
        and late.map_entries <= early.map_entries * MAX_GROWTH,
    )


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    count = round(float(os.environ.get("BENCH_SECONDS", 600)) * PROCESSES_A_SECOND)
    parts = count // 10, count - count // 10
    runtimes = available_runtimes()
    with contextlib.ExitStack() as stack:
        collectors = [stack.enter_context(collecting(hotbin, mode)) for mode in MODES]
        early, late = (run_processes(part, runtimes, collectors) for part in parts)

    for mode, first, rest in zip(MODES, early, late):
        yield loss_figure(hotbin, mode, count)
        for runtime in runtimes:
            started = sum(len(range(0, part, runtime.every)) for part in parts)
            yield runtime_figure(hotbin, mode, runtime, started)
        yield from usage_figures(first, rest)
