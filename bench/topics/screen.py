# SPDX-License-Identifier: GPL-3.0-or-later
"""How soon the screen answers a key, and what `top` costs while it runs."""

import os
import pty
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, cpu_seconds, run
from ..workloads import HERE
from .memory import kibibytes

SAMPLES, THREADS = 750_000, 1000  # They give just over 200,000 different stacks.
KEY_LIMIT = 0.1
# Each changes the screen. Together they visit every page, and narrow to a process.
KEYS = ["j", "o", "c", "a", "t", "/", "Layer30", "\n", "\n", "T", "p", "\n", "f", "x"]

TOP_SECONDS = int(os.environ.get("BENCH_SECONDS", 600))
FIRST_ROWS_LIMIT = 1.5
CPU_LIMIT = 0.03
GROWTH_LIMIT = 1.1


def read_until(terminal: int, text: bytes) -> None:
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 65536)


def discard_output(terminal: int, seconds: float) -> None:
    end = time.monotonic() + seconds
    while select.select([terminal], [], [], max(end - time.monotonic(), 0))[0]:
        os.read(terminal, 65536)


def time_of_last_output(terminal: int) -> float:
    """A key may first show that it is at work, so this reads until the screen has come to rest."""
    while True:
        os.read(terminal, 65536)
        last = time.perf_counter()
        if not select.select([terminal], [], [], 3 * KEY_LIMIT)[0]:
            return last


@contextmanager
def on_terminal(command: Command) -> Iterator[tuple[int, int]]:
    """Gives the terminal's other end, and the pid."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment) as process:
        try:
            yield ours, process.pid
        finally:
            os.write(ours, b"q")
            discard_output(ours, 0.2)
    os.close(ours)
    os.close(theirs)


def key_times(hotbin: Hotbin) -> list[float]:
    times = []
    with on_terminal([hotbin.program, "browse"]) as (terminal, _):
        read_until(terminal, b"quit")
        discard_output(terminal, 0.1)
        for key in KEYS:
            started = time.perf_counter()
            os.write(terminal, key.encode())
            times.append(time_of_last_output(terminal) - started)
    return times


def measure_keys(hotbin: Hotbin) -> Iterator[Figure]:
    Path("hotbin_data").mkdir()
    maker = hotbin.program.with_name("bench-threads")
    run(["sh", "-c", f'exec "$0" {SAMPLES} {THREADS} 1 >hotbin_data/current', maker])
    times = [median(each) for each in zip(*(key_times(hotbin) for _ in range(5)))]
    slowest = max(times)
    yield Figure(
        f"`browse` on {len(hotbin.stacks()):,} stacks: the slowest key, "
        f"which is {KEYS[times.index(slowest)]!r}",
        hotbin=f"{1000 * slowest:.0f} ms (median {1000 * median(times):.0f})",
        perf="",
        ratio="",
        target=f"at most {1000 * KEY_LIMIT:.0f} ms",
        result=verdict(slowest <= KEY_LIMIT),
    )


def process_tree(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for each in lists for word in each.read_text().split()]
    return [pid, *(below for child in children for below in process_tree(child))]


def resident_megabytes(pids: list[int]) -> float:
    return sum(kibibytes(r"VmRSS:\s+(\d+)", pid, "status") for pid in pids) * 1024 / 1e6


def first_rows_time(hotbin: Hotbin) -> float:
    started = time.perf_counter()
    with on_terminal([hotbin.program, "top"]) as (terminal, _):
        read_until(terminal, b"deep")
        return time.perf_counter() - started


def measure_top(hotbin: Hotbin) -> Iterator[Figure]:
    first = median(first_rows_time(hotbin) for _ in range(5))
    yield Figure(
        "`top`: until its first rows",
        hotbin=f"{first:.2f} s",
        perf="",
        ratio="",
        target=f"at most {FIRST_ROWS_LIMIT} s",
        result=verdict(first <= FIRST_ROWS_LIMIT),
    )

    with on_terminal([hotbin.program, "top"]) as (terminal, pid):
        discard_output(terminal, 5)
        pids = process_tree(pid)
        before = sum(map(cpu_seconds, pids))
        sizes = []
        for _ in range(TOP_SECONDS):
            discard_output(terminal, 1)
            sizes.append(resident_megabytes(pids))
        share = (sum(map(cpu_seconds, pids)) - before) / TOP_SECONDS

    early, late = max(sizes[: len(sizes) // 4]), max(sizes[-len(sizes) // 4 :])
    yield Figure(
        f"`top` and its collector over {TOP_SECONDS} s: share of a CPU",
        hotbin=f"{share:.2%}",
        perf="",
        ratio="",
        target=f"under {CPU_LIMIT:.0%}",
        result=verdict(share < CPU_LIMIT),
    )
    yield Figure(
        "the same: peak memory in the first and the last quarter",
        hotbin=f"{early:.1f} and {late:.1f} MB",
        perf="",
        ratio=f"{late / early:.2f}",
        target="level",
        result=verdict(late <= GROWTH_LIMIT * early),
    )


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    yield from measure_keys(hotbin)

    # One CPU runs deep stacks, and another the compiler, in processes that come and go.
    run(["cc", "-O2", HERE / "deep.c", "-o", "deep"])
    loops = ["./deep 1000 1", f"c++ -O2 -c {HERE / 'words.cc'}"]
    loads = [
        subprocess.Popen(
            ["sh", "-c", f"while [ -e deep ]; do {loop}; done"], stdout=subprocess.DEVNULL
        )
        for loop in loops
    ]
    try:
        yield from measure_top(hotbin)
    finally:
        Path("deep").unlink()
        for load in loads:
            load.wait()
