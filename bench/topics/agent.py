# SPDX-License-Identifier: GPL-3.0-or-later
"""How much longer javac takes with the JVMTI agent loaded, and nothing sampling it."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from ..figures import Figure, ratios, verdict
from ..profilers import Hotbin, Perf
from ..running import Command, interleaved, wall_time

WHAT = "javac's slowdown by the JVM agent"
MOST = 1.03
TARGET = f"at most {MOST:g}"
CLASSES = 40
METHODS = 10
ROUNDS = 21

METHOD = """
    Map<String, Long> count{0}(List<String> words) {{
        List<String> kept = new ArrayList<>();
        for (String word : words)
            if (word.length() > {0}) kept.add(word + {0});
        return kept.stream().collect(Collectors.groupingBy(w -> w.trim(), Collectors.counting()));
    }}
"""


def write_sources() -> list[Path]:
    imports = "import java.util.*;\nimport java.util.stream.*;\n"
    body = "".join(METHOD.format(number) for number in range(METHODS))
    sources = [Path(f"Words{number}.java") for number in range(CLASSES)]
    for source in sources:
        source.write_text(f"{imports}class {source.stem} {{{body}}}\n")
    return sources


def time_and_tidy(command: Command) -> float:
    seconds = wall_time(command)
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    return seconds


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    agent = hotbin.program.with_name("libhotbin-jvmti.so")
    if not agent.exists() or not shutil.which("javac"):
        yield Figure(WHAT, hotbin="", perf="", ratio="", target=TARGET, result="needs a JDK")
        return

    plain: Command = ["javac", "-d", "classes", *write_sources()]
    commands = [plain, [*plain, f"-J-agentpath:{agent}=."]]
    alone, loaded = interleaved(time_and_tidy, commands, ROUNDS)
    lower, middle, upper = quantiles(ratios(loaded, alone))
    yield Figure(
        f"{WHAT} ({median(alone):.1f} s without it)",
        hotbin=f"{middle - 1:.1%}",
        perf="",
        ratio=f"{middle:.3f} ({lower:.2f} to {upper:.2f})",
        target=TARGET,
        result=verdict(middle <= MOST),
    )
