# SPDX-License-Identifier: GPL-3.0-or-later
"""Tests for the guest of .ci/aarch64, whose CPU has a cycle counter and pointer authentication."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import build, exact, hotbin, record, report
from harness.perf import perf_record
from harness.places import CACHE
from harness.stacks import ANY, MAIN, Stacks
from live import test_go

EVERY_CALL = ("-fno-optimize-sibling-calls", "-fno-builtin")
SIGNED = (*EVERY_CALL, "-mbranch-protection=standard")
CYCLES = ("-e", "cycles", "-F", 1000)
MILLISECONDS = 200


def test_the_default_event_is_cycles():
    record(build("burn.c"), 300, 600, sampling=())
    profile = report(by="event,symbol")
    assert profile.values("event") == {"cycles"}
    profile.assert_shares({"alpha": 1, "beta": 2}, tolerance=0.15)


def test_cycles_are_counted_and_listed():
    """qemu counts one cycle for each nanosecond."""
    counted = hotbin("count", "--json", "-e", "cycles,task-clock", build("burn.c"), 500).stdout
    cycles, nanoseconds = (row["count"] for row in json.loads(counted)["counts"])
    assert cycles == pytest.approx(nanoseconds, rel=0.2)
    assert "cycles" in hotbin("list").stdout


@pytest.mark.parametrize(
    "scene, leaf, callers, unwind",
    [
        ("mid", "leaf", "mid", "auto"),
        ("mid", "leaf", "mid", "fp"),
        ("frame_100k", "alpha", "frame_100k;plain", "auto"),
        ("sorting", "alpha", "sorting(;[^;]*sort[^;]*)+;compare", "fp"),
    ],
)
def test_signed_return_addresses(scene, leaf, callers, unwind):
    options = ["-g", f"--unwind={unwind}"]
    record(build("stacks.c", *SIGNED), scene, MILLISECONDS, options=options, sampling=CYCLES)
    Stacks("--no-inline").assert_callers(leaf, f"{MAIN};{callers}")


def test_a_signal_frame_holds_the_interrupted_function():
    record(build("stacks.c", *SIGNED), "signalled", MILLISECONDS, options=["-g"], sampling=CYCLES)
    callers = f"{MAIN};signalled;_*kill;__kernel_rt_sigreturn;handler"
    Stacks("--no-inline").assert_callers("alpha", callers)


def test_the_first_instruction_of_a_process_is_its_whole_stack():
    exact.record("true", options=["-g"])
    stacks = Stacks("--no-inline")
    assert stacks.matching("_start") and not stacks.matching(".truncated.;_start.*")


def test_a_leaf_in_the_kernel_has_its_caller():
    dd = "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=100"
    record(*dd, options=["-g"], sampling=CYCLES)
    Stacks("--no-inline").assert_callers("__arch_clear_user", ".*;vfs_read;read_zero")


@pytest.mark.parametrize("method", ["dwarf", "fp"])
def test_perfs_recordings_keep_the_caller_of_a_leaf(method):
    """With SVE, perf asks for a register that only hardware events can sample."""
    command = build("stacks.c", *SIGNED), "mid", MILLISECONDS
    perf_record(*command, options=["--call-graph", method], events=("-e", "cycles"))
    assert "link register" not in hotbin("import", "perf.data").stderr
    Stacks("--no-inline").assert_callers("leaf", f"{MAIN};mid")


def test_stripped_gcc_has_whole_stacks():
    source = "#include <stdio.h>\nint main(void) { return puts(__FILE__); }"
    compile_c = "gcc", "-O2", "-S", "-xc", "-o", "/dev/null", "-"
    record(*compile_c, options=["-g"], sampling=("-e", "cycles:u", "-F", 1000), input=source)
    stacks = Stacks("--no-inline")
    assert sum(stacks.matching(f"{ANY};__libc_start_main.*").values()) > 100
    assert stacks.profile.totals["truncated_stacks"] <= 0.01 * stacks.profile.samples()


@pytest.mark.parametrize("option", [test_go.SMALL_DUMP, "--unwind=fp"])
def test_stripped_go_has_the_stacks_that_go_gives(option):
    program = shutil.copy(CACHE / "go-scenes", "./app")
    expected = {
        ";".join(test_go.function_of(frame) for frame in reversed(stack))
        for stack in test_go.stacks_by_go(program)["main.probe"]
    }
    exact.record(program, options=["-g", option])

    found = set()
    for stack in Stacks().matching(".*;main.probe;main.touch"):
        functions = [name.removesuffix("_[i]") for name in stack.split(";")[:-2]]
        found.add(";".join(name for name in functions if not re.match(test_go.WRAPPER, f"{name} ")))
    if b"go1.19" in Path(program).read_bytes():
        # It leaves the saved frame pointers behind when it moves a stack, so callchains end early.
        cut = {stack for stack in found if stack.startswith("[truncated];")}
        for stack in cut:
            (whole,) = (each for each in expected if each.endswith(stack.partition(";")[2]))
            found = found - {stack} | {whole}
    assert found == expected


def test_go_in_the_vdso_and_in_signal_handlers(monkeypatch):
    monkeypatch.setenv("TIMED", "1")
    record(shutil.copy(CACHE / "go-scenes", "./app"), options=["-g"], sampling=CYCLES)
    stacks = Stacks("--no-inline")
    clock = "main.repeat;main.readClock;(runtime.nanotime;)*runtime.nanotime1(;.*)?"
    assert stacks.matching(f".*;main.main;{clock}"), stacks.counts
    handler = "main.repeat;main.crashAndRecover;main.crash;[^;]*sigreturn[^;]*;.+"
    assert stacks.matching(f".*;main.main;{handler}"), stacks.counts
