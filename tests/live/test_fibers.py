# SPDX-License-Identifier: GPL-3.0-or-later
"""The stack of a fiber is whole at its first function. tests/programs/fibers.c has the kinds."""

import pytest
from harness import addresses, exact, needs, run
from harness.stacks import ANY, MAIN, TRUNCATED, Stacks

pytestmark = [needs.x86_64.mark, pytest.mark.usefixtures("capture")]

PLANTED = "glibc", "boost", "libco", "libco_ndebug", "libaco", "minicoro", "corosensei"
NOT_FIBERS = "traced", "stray_pointer", "wild_pointer", "called_back"
BOOST = "-DBOOST", "-lboost_context"


def record(program, *kinds, stack_size=2048):
    """With small dumps, the ring holds every sample even if the collector gets no CPU."""
    exact.record(program, *kinds, options=["-g", f"--stack-size={stack_size}"])
    return Stacks()


def test_each_kind_ends_at_its_entry_and_nothing_else_does():
    stacks = record(exact.build("fibers.c", *BOOST), *PLANTED, "photon", *NOT_FIBERS)
    for first in PLANTED:
        stacks.assert_all(f"(.*;)?{first}(;callee)?", first, f"{first};callee")
    stacks.assert_callers("photon", "thread_stub")
    for first in NOT_FIBERS:
        stacks.assert_all(f"(.*;)?{first}(;callee)?", f"{TRUNCATED};(.*;)?{first}(;callee)?")


def test_the_end_of_a_fiber_is_not_taken_for_that_of_its_thread():
    stacks = record(exact.build("fibers.c", *BOOST), "glibc", stack_size=20480)
    stacks.assert_callers("afterwards", MAIN)


@pytest.mark.parametrize("flags, kinds", [(BOOST, PLANTED), (("-m32",), ("glibc",))])
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_stripped_programs(flags, kinds, linking):
    if "-m32" in flags:
        needs.programs_32_bit.require()
    program = exact.build("fibers.c", linking, *flags)
    starts = addresses(program)
    run("strip", program)
    stacks = record(program, *kinds)

    def frame(function):
        return f"{ANY}\\+{starts[function]:#x}"

    for first in map(frame, kinds):
        leaf = frame("callee")
        stacks.assert_all(f"(.*;)?{first}(;{leaf})?", first, f"{first};{leaf}")
