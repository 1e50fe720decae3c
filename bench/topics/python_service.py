# SPDX-License-Identifier: GPL-3.0-or-later
"""A Python web service under load: how many stacks are whole, and how much it is slowed.

It needs Flask, gunicorn and wrk, and compares with py-spy if that is in PATH.
"""

import contextlib
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, interleaved, run
from ..servers import free_port, recording, until_interrupted
from ..workloads import HERE

WHAT = "Flask under gunicorn"
ROUNDS = 21
STOP_HERTZ = 499
MAX_EXTRA_SLOWDOWN = 0.02


def throughput(port: str, seconds: int = 1) -> float:
    url = f"http://127.0.0.1:{port}/orders?customer=7"
    printed = run(["wrk", "--threads=1", "--connections=4", f"--duration={seconds}", url])
    assert "Non-2xx" not in printed
    return float(re.findall(r"Requests/sec: +([\d.]+)", printed)[0])


@contextlib.contextmanager
def profiling(command: Command) -> Iterator[None]:
    if not command:
        yield
    elif command[0] == "py-spy":
        with until_interrupted(command):
            time.sleep(0.3)
            yield
    else:
        with recording(command):
            yield


def whole_figure(hotbin: Hotbin, what: str) -> Figure:
    """A stack counts if it has every Python frame from the server's script down, with names."""
    stacks = hotbin.stacks()
    whole = sum(
        count
        for stack, count in stacks.items()
        if stack[0] == "_start"
        and any(re.fullmatch(r"py::<module>:.*/gunicorn", name) for name in stack)
        and "py::[unknown]" not in stack
    )
    share = whole / stacks.total()
    what = f"{WHAT}, {what}: whole, named stacks"
    return Figure(what, f"{share:.2%}", "", "", "at least 99%", verdict(share >= 0.99))


def spread(slowdowns: list[float]) -> str:
    lower, middle, upper = quantiles(slowdowns)
    return f"{middle:.1%} ({lower:.1%} to {upper:.1%})"


def measure_worker(hotbin: Hotbin, port: str, worker: str) -> Iterator[Figure]:
    def record(hertz: int, *options: str) -> Command:
        return hotbin.record([], hertz, [f"--pid={worker}", *options])

    def py_spy(hertz: int) -> Command:
        return ["py-spy", "record", f"--pid={worker}", f"--rate={hertz}", "--output=py-spy.svg"]

    def under(command: Command) -> float:
        with profiling(command):
            return throughput(port)

    bpf = record(1000, "-g", "--capture=bpf")
    stops = record(STOP_HERTZ, "-g", "--capture=perf", "--jit")
    user_stops: Command = [word if word != "cpu-clock" else "cpu-clock:u" for word in stops]
    for command, what in (bpf, "BPF"), (user_stops, "`--jit` without BPF, user mode"):
        with profiling(command):
            throughput(port, 5)
        yield whole_figure(hotbin, what)

    peers = [py_spy(1000), py_spy(STOP_HERTZ)] if shutil.which("py-spy") else []
    alone, *profiled = interleaved(under, [[], record(1000), bpf, stops, *peers], ROUNDS)
    flat, by_bpf, by_stops, *by_peers = ([r - 1 for r in ratios(alone, each)] for each in profiled)
    extra = [ours - base for ours, base in zip(by_bpf, flat)]
    yield Figure(
        f"{WHAT}: slowdown by BPF at 1 kHz, above the {median(flat):.1%} of flat sampling",
        hotbin=spread(extra),
        perf=f"py-spy: {spread(by_peers[0])}" if peers else "",
        ratio="",
        target="at most 2 points",
        result=verdict(median(extra) <= MAX_EXTRA_SLOWDOWN),
    )
    yield Figure(
        f"{WHAT}: slowdown by `--jit` without BPF at {STOP_HERTZ} Hz",
        hotbin=spread(by_stops),
        perf=f"py-spy: {spread(by_peers[1])}" if peers else "",
        ratio="",
        target="no more than py-spy's",
        result=verdict(median(by_stops) <= median(by_peers[1])) if peers else "no py-spy",
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    if not shutil.which("gunicorn") or not shutil.which("wrk"):
        yield Figure(WHAT, "", "", "", "", "skipped: gunicorn or wrk is not installed")
        return

    port = free_port()
    shutil.copy(HERE / "service.py", ".")
    with until_interrupted(["gunicorn", f"--bind=127.0.0.1:{port}", "service:app"]) as master:
        children = Path(f"/proc/{master}/task/{master}/children")
        while not children.read_text():
            time.sleep(0.05)
        throughput(port, 2)
        yield from measure_worker(hotbin, port, children.read_text().split()[0])
