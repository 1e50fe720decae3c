# SPDX-License-Identifier: GPL-3.0-or-later
"""What clang gains from an exported profile, on stb's PNG and JPEG codecs."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from .. import stacks
from ..figures import Figure, ratios
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed, interleaved, run

WHAT = "stb's codecs, built with a profile and without: CPU"
SOURCE = Path(__file__).resolve().parents[1] / "pictures.c"
CLANG: Command = ["clang", "-O2", "-g", "-fdebug-info-for-profiling", SOURCE, "-lm"]
ROUNDS = 11

# Each is the first picture's number and how many to take.
TRAINING = ("1000", "160")
TIMED = ("0", "25")


def cpu_seconds(command: Command) -> float:
    return stacks.usage(command).cpu_seconds


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    if not shutil.which("clang") or not Path("/usr/include/stb").is_dir():
        yield Figure(WHAT, "", "", "", target="none", result="needs clang and libstb-dev")
        return

    run([*CLANG, "-o", "plain"])
    run(hotbin.record(["./plain", *TRAINING], hertz=10_000))
    run([hotbin.program, "export", "--format=llvm", "-o", "profile"])
    run([*CLANG, "-fprofile-sample-use=profile", "-o", "guided"])

    plain, guided = ["./plain", *TIMED], ["./guided", *TIMED]
    if run(plain) != run(guided):
        raise CommandFailed(guided, 0, "but its checksum differs from the plain build's")
    before, after = interleaved(cpu_seconds, [plain, guided], ROUNDS)
    lower, middle, upper = quantiles(ratios(after, before))
    yield Figure(
        f"{WHAT} ({1000 * median(before):.0f} ms without)",
        hotbin=f"{1000 * median(after):.0f} ms",
        perf="",
        ratio=f"{middle:.3f} ({lower:.2f} to {upper:.2f})",
        target="none",
        result="faster" if upper < 1 else "slower" if lower > 1 else "no difference",
    )
