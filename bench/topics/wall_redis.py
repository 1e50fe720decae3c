# SPDX-License-Identifier: GPL-3.0-or-later
"""A server's throughput under --wall, against that under plain -g. It needs Redis."""

import contextlib
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from ..figures import Figure, ratios, verdict
from ..profilers import CAPTURES, Hotbin, Perf
from ..running import Command, interleaved, run

ROUNDS = 9
REQUESTS = 100_000
MIN_RATIO = 0.9


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextlib.contextmanager
def until_interrupted(command: Command) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    what = "Redis on loopback: requests a second"
    if not shutil.which("redis-server") or not shutil.which("redis-benchmark"):
        yield Figure(what, "", "", "", "", "skipped: Redis is not installed")
        return

    port = free_port()
    load = ["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-n", str(REQUESTS), "-t", "get"]

    def throughput(recording: Command) -> float:
        shutil.rmtree("hotbin_data", ignore_errors=True)
        with until_interrupted(recording):
            while not Path("hotbin_data/current").exists():
                time.sleep(0.01)
            return float(re.findall(r'"GET","([\d.]+)"', run([*load, "--csv"]))[0])

    with until_interrupted(
        ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    ) as pid:
        for capture in CAPTURES:
            record: Command = [hotbin.program, "record", f"--capture={capture}", f"--pid={pid}"]
            wall, plain = interleaved(throughput, [[*record, "--wall"], [*record, "-g"]], ROUNDS)
            lower, middle, upper = quantiles(ratios(wall, plain))
            yield Figure(
                f"`--wall --capture={capture}`, {what} ({median(plain):,.0f} under `-g`)",
                hotbin=f"{median(wall):,.0f}",
                perf="",
                ratio=f"{middle:.3f} ({lower:.2f} to {upper:.2f})",
                target=f"at least {MIN_RATIO}",
                result=verdict(middle >= MIN_RATIO),
            )
