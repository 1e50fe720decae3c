# SPDX-License-Identifier: GPL-3.0-or-later
"""A server's throughput under --wall, against that under plain -g. It needs Redis."""

import re
import shutil
from collections.abc import Iterator
from statistics import median, quantiles

from ..figures import Figure, ratios, verdict
from ..profilers import CAPTURES, Hotbin, Perf
from ..running import Command, interleaved, run
from ..servers import free_port, recording, until_interrupted

ROUNDS = 9
REQUESTS = 100_000
MIN_RATIO = 0.9


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    what = "Redis on loopback: requests a second"
    if not shutil.which("redis-server") or not shutil.which("redis-benchmark"):
        yield Figure(what, "", "", "", "", "skipped: Redis is not installed")
        return

    port = free_port()
    load = ["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-n", str(REQUESTS), "-t", "get"]

    def throughput(command: Command) -> float:
        with recording(command):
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
