# SPDX-License-Identifier: GPL-3.0-or-later
"""How many frames are derived from instructions when real unwind data is hidden, and how well."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import CommandFailed, run

CHECKER = "tests/unit/derive/against_cfi.test"
TOTALS = re.compile(r"^(.+): (\d+) instructions, (\d+) recovered .* (\d+) wrong$", re.MULTILINE)

# Every instruction of cc1plus takes about half an hour.
CC1PLUS_STRIDE = int(os.environ.get("HOTBIN_BENCH_STRIDE", "17"))


def check(name: str, path: str, stride: int, build: Path) -> Iterator[Figure]:
    # The checker fails if a frame is wrong, which is a figure here.
    result = subprocess.run(
        [build / CHECKER, str(stride), path],
        env={**os.environ, "HOTBIN_PARSER": str(build / "hotbin-parse")},
        capture_output=True,
        text=True,
        check=False,
    )
    rows = TOTALS.findall(result.stdout)
    if not rows:
        raise CommandFailed(result.args, result.returncode, result.stderr)
    for kind, instructions, recovered, wrong in rows:
        yield Figure(
            f"frames derived at {int(instructions):,} instructions of {name}, {kind}",
            f"{int(recovered) / int(instructions):.1%}, {wrong} wrong",
            "",
            "",
            "none wrong",
            verdict(wrong == "0"),
        )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    build = hotbin.program.parent
    yield from check("libc", run(["gcc", "-print-file-name=libc.so.6"]).strip(), 1, build)
    cc1plus = run(["g++", "-print-prog-name=cc1plus"]).strip()
    yield from check("cc1plus", cc1plus, CC1PLUS_STRIDE, build)
