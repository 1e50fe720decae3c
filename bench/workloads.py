# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands that get profiled. Each is set up in the working directory."""

import os
from pathlib import Path

from .running import Command, run

HERE = Path(__file__).resolve().parent
CPUS = len(os.sched_getaffinity(0))


def arithmetic(millions_of_steps: int, processes: int = 1) -> Command:
    """A fixed amount of work in each process. It prints its own wall time, in seconds."""
    run(["cc", "-O2", HERE / "arithmetic.c", "-o", "arithmetic"])
    return ["./arithmetic", str(millions_of_steps), str(processes)]


def build(files: int, functions: int) -> Command:
    """A parallel make. Each file takes three processes: the driver, compiler and assembler."""
    function = """
        unsigned mix{0}(unsigned *values, unsigned count) {{
            unsigned sum = {0};
            for (unsigned i = 0; i < count; i++)
                sum += values[i] % {1} ? values[i] ^ sum >> 3 : values[sum % count]++;
            return sum;
        }}"""
    Path("unit.c").write_text("".join(function.format(i, i + 2) for i in range(functions)))
    Path("Makefile").write_text("unit%:\n\tcc -O2 -c unit.c -o /dev/null\n")
    targets = [f"unit{i}" for i in range(files)]
    return ["env", "-u", "MAKEFLAGS", "make", "-rs", f"-j{CPUS}", *targets]
