# SPDX-License-Identifier: GPL-3.0-or-later
"""record -g on musl programs, whose C library has no unwind data, and on Alpine no symbols."""

import pytest
from harness import exact, needs, run
from harness.places import PROGRAMS
from harness.stacks import ANY, Stacks

pytestmark = [needs.x86_64.mark, needs.musl.mark, pytest.mark.usefixtures("capture")]

COUNT = 20
LINKAGES = pytest.mark.parametrize("linkage", ["-static", "-pie"])

# The frames between the outermost one and each burner. Those of the library differ by version.
LIBRARY = f"(;{ANY}){{1,5}}"
CALLERS = {
    "in_callback": f"_start;{ANY};main{LIBRARY};compare",
    "in_handler": f"_start;{ANY};main;raise{LIBRARY};handler",
    "in_thread": f"[^;]*(clone|libc.so)[^;]*;{ANY};worker",
    "at_exit": f"_start;{ANY};exit(;{ANY})?;last_words",
}


def build(*flags):
    run("musl-gcc", "-O2", exact.FLAG, *flags, PROGRAMS / "no_cfi.c", "-o", "app")


def play():
    exact.record("./app", COUNT, options=["-g", "--stack-size=8192"])
    return Stacks("--no-inline")


def depths(stacks):
    """The depths of the whole stacks that were seen at least once for each step of a burn."""
    return sorted(
        stack.count(";")
        for stack, samples in stacks.counts.items()
        if samples >= COUNT - 1 and "[truncated]" not in stack
    )


@LINKAGES
def test_stacks_through_the_library_are_whole(linkage):
    build(linkage)
    stacks = play()
    for burner, callers in CALLERS.items():
        stacks.assert_callers(burner, callers)


@LINKAGES
def test_stripping_changes_no_stack(linkage):
    build(linkage, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    named = play()
    expected = sorted(
        stack.count(";") for burner in CALLERS for stack in named.matching(f"[^[].*;{burner}")
    )
    assert len(expected) == len(CALLERS)

    run("strip", "app")
    assert depths(play()) == expected
