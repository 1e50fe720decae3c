# SPDX-License-Identifier: GPL-3.0-or-later
"""What clang gains from an exported profile, beside what it gains from an instrumented run."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from .. import stacks
from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed, interleaved, run

BENCH = Path(__file__).resolve().parents[1]
DUKTAPE = Path("/usr/share/duktape")

# The valgrind of some distributions cannot read clang's DWARF 5.
FLAGS = ("-O2", "-gdwarf-4", "-fdebug-info-for-profiling")
ROUNDS = 31
MIN_FASTER = 2


@dataclass(frozen=True)
class Program:
    """Each takes the number of its first input, and how many to work on."""

    name: str
    library: Path
    compiler: Command
    inputs: int  # for about 0.15 s


PROGRAMS = (
    Program("stb's codecs", Path("/usr/include/stb"), ["clang", BENCH / "pictures.c", "-lm"], 10),
    Program(
        "Duktape",
        DUKTAPE,
        ["clang", f"-I{DUKTAPE}", BENCH / "scripts.c", DUKTAPE / "duktape.c", "-lm"],
        10,
    ),
    Program(
        "nlohmann/json", Path("/usr/include/nlohmann"), ["clang++", BENCH / "documents.cc"], 35
    ),
)


def build_all(hotbin: Hotbin, program: Program) -> None:
    """Builds ./plain, ./guided by hotbin's profile, and ./limit by an instrumented run's."""
    clang = [*program.compiler, *FLAGS]
    training = ("1000", str(20 * program.inputs))

    run([*clang, "-o", "plain"])
    run(hotbin.record(["./plain", *training], hertz=10_000, options=["-g"]))
    run([hotbin.program, "export", "--format=llvm", "-o", "sampled"])
    run([*clang, "-fprofile-sample-use=sampled", "-o", "guided"])

    run([*clang, "-fprofile-instr-generate=raw", "-o", "instrumented"])
    run(["./instrumented", *training])
    run(["llvm-profdata", "merge", "raw", "-o", "exact"])
    run([*clang, "-fprofile-instr-use=exact", "-o", "limit"])


def cpu_seconds(command: Command) -> float:
    return stacks.usage(command).cpu_seconds


def instructions(command: Command) -> int:
    run(["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=run", *command])
    return int(re.findall(r"^summary: (\d+)", Path("run").read_text(), re.MULTILINE)[0])


def spread(ratios: list[float]) -> str:
    lower, middle, upper = quantiles(ratios)
    return f"{middle:.3f} ({lower:.2f} to {upper:.2f})"


def measure_program(hotbin: Hotbin, program: Program) -> Iterator[Figure]:
    build_all(hotbin, program)
    builds = [[f"./{name}", "0", str(program.inputs)] for name in ("plain", "guided", "limit")]
    if len({run(build) for build in builds}) != 1:
        raise CommandFailed(builds[1], 0, "but the builds' checksums differ")

    plain, guided, limit = interleaved(cpu_seconds, builds, ROUNDS)
    lower, _, upper = quantiles(ratios(guided, plain))
    yield Figure(
        f"{program.name}: CPU time, over the plain build's {1000 * median(plain):.0f} ms",
        hotbin=spread(ratios(guided, plain)),
        perf=spread(ratios(limit, plain)),
        ratio=f"{median(ratios(guided, limit)):.3f}",
        target="not slower",
        result="faster" if upper < 1 else verdict(False) if lower > 1 else "no difference",
    )

    plain_count, guided_count, limit_count = map(instructions, builds)
    yield Figure(
        f"{program.name}: instructions, over the plain build's {plain_count / 1e6:,.0f} million",
        hotbin=f"{guided_count / plain_count:.3f}",
        perf=f"{limit_count / plain_count:.3f}",
        ratio=f"{guided_count / limit_count:.3f}",
        target="none",
        result="fewer" if guided_count < plain_count else "more",
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    """The column for perf, which has no such export, holds the instrumented build's figures."""
    tools = ("clang", "llvm-profdata", "valgrind")
    if not all(map(shutil.which, tools)) or not all(p.library.is_dir() for p in PROGRAMS):
        needs = "needs clang, llvm, valgrind, libstb-dev, duktape-dev and nlohmann-json3-dev"
        yield Figure("feedback-directed optimisation", "", "", "", target="none", result=needs)
        return

    faster = 0
    for program in PROGRAMS:
        for figure in measure_program(hotbin, program):
            faster += figure.result == "faster"
            yield figure
    target = f"at least {MIN_FASTER}"
    yield Figure("programs made faster", str(faster), "", "", target, verdict(faster >= MIN_FASTER))
