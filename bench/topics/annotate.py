# SPDX-License-Identifier: GPL-3.0-or-later
"""Lines and annotation for a C++ program with more than 100 MB of debug data."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import stacks
from ..figures import Figure, time_figure
from ..profilers import Hotbin, Perf
from ..running import Command, CommandFailed, run

DEBUG_BYTES = 100_000_000
SOURCE = Path(__file__).resolve().parents[1] / "words.cc"
CACHE = SOURCE.parents[1] / "build" / "bench"

# The first copy gets a fifth of the time, and the others share the rest.
MAIN = """#include <time.h>
typedef unsigned long function(unsigned long);
extern function {names};
static function *const copies[] = {{ {names} }};
int main(void)
{{
    unsigned long seed = 1;
    for (unsigned i = 0; clock() < 3 * CLOCKS_PER_SEC; i++)
        seed = copies[i % 5 ? i / 5 % {count} : 0](seed);
    return 0;
}}
"""


def debug_bytes(path: str | Path) -> int:
    """Without the strings, which the linker merges."""
    sizes = re.findall(r"^\.debug_(\w+) +(\d+)", run(["size", "-A", path]), re.MULTILINE)
    return sum(int(size) for name, size in sizes if not name.endswith("str"))


def large_program() -> Path:
    recipe = SOURCE.read_text() + Path(__file__).read_text() + run(["g++", "--version"])
    program = CACHE / f"words-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    if program.exists():
        return program

    run(["g++", "-O2", "-g", "-fno-gnu-unique", "-c", SOURCE, "-o", "grouped.o"])
    # Outside their groups and made local, the templates of each copy survive the link.
    run(["ld", "-r", "--force-group-allocation", "grouped.o", "-o", "words.o"])
    names = [f"work_{i}" for i in range(DEBUG_BYTES // debug_bytes("words.o") + 1)]
    for name in names:
        run(["objcopy", f"--redefine-sym=work={name}", "-G", name, "words.o", f"{name}.o"])
    Path("main.c").write_text(MAIN.format(names=", ".join(names), count=len(names)))
    run(["cc", "-O2", "main.c", *(f"{name}.o" for name in names), "-lstdc++", "-o", "words"])

    CACHE.mkdir(parents=True, exist_ok=True)
    for stale in CACHE.glob("words-*"):
        stale.unlink()
    Path(shutil.move("words", CACHE / "words-draft")).rename(program)
    return program


def compare(what: str, ours: Command, theirs: Command, limit: float) -> Figure:
    our_cost, their_cost = stacks.typical_cost(ours), stacks.typical_cost(theirs)
    if "words.cc:" not in run(ours):
        raise CommandFailed(ours, 0, "but it shows no line of words.cc")
    return time_figure(
        f"{what}{their_cost.remark}", [our_cost.seconds], [their_cost.seconds], limit
    )


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    program = large_program()
    run(hotbin.record([program]))
    run(perf.record([program]))
    size = f"{debug_bytes(program) / 1e6:.0f} MB of debug data"

    yield compare(
        f"`report -l -g`, {size}",
        [hotbin.program, "report", "-l", "-g"],
        [*perf.REPORT, "--sort=sym,srcline"],
        0.1,
    )
    yield compare(
        f"`annotate -s -a` of one function, {size}",
        [hotbin.program, "annotate", "-s", "-a", "-i", "work_0"],
        ["perf", "annotate", "--stdio", "--input=perf.data", "work_0"],
        0.25,
    )
