# SPDX-License-Identifier: GPL-3.0-or-later
"""record --wall without BPF: a sleeping thread is unwound from its stack pointer and address."""

import re

import pytest
from harness import golang, hotbin, needs, record, require_tools, run
from harness.places import PROGRAMS
from harness.stacks import ANY, MAIN, THREAD, TRUNCATED

pytestmark = needs.x86_64.mark

MILLISECONDS = 300
MIN_SAMPLES = 60  # of a millisecond each; no program here runs for that long in one place
FRAME_POINTERS = ("-fno-omit-frame-pointer", "-fstack-clash-protection")
SHAPES = "plain arguments probed shrink_wrapped cold switch aligned".split()


def sleeping_stacks(*command):
    """The stacks of long waits: their frames from the outermost, joined by ';'."""
    record(*command, options=("--wall", "--capture=perf"), sampling=())
    lines = hotbin("export", "--format=folded", "--no-inline").stdout.splitlines()
    counts = [line.split(";", 1)[1].rsplit(" ", 1) for line in lines]
    return [stack for stack, count in counts if int(count) >= MIN_SAMPLES]


def assert_stacks(stacks, chosen, expected):
    """Some stack has a frame that matches `chosen`, and all of those start with `expected`."""
    found = [stack for stack in stacks if re.search(f"(^|;)({chosen})(;|$)", stack)]
    assert found, (chosen, stacks)
    for stack in found:
        assert re.fullmatch(f"{expected}(;.*)?", stack)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -DOWN_WRAPPER", "-O2 -xc++"])
def test_every_frame_of_fixed_size_is_unwound(flags):
    compiler = "g++" if "-xc++" in flags else "gcc"
    require_tools(compiler)
    run(compiler, *flags.split(), *FRAME_POINTERS, PROGRAMS / "frame_shapes.c", "-o", "shapes")
    stacks = sleeping_stacks("./shapes", MILLISECONDS)
    for shape in SHAPES + ["handler"] * (compiler == "g++"):
        function = f"in_{shape}[^;]*"
        assert_stacks(stacks, function, f"{MAIN};{function};[^;]*poll[^;]*")

    # The buffer of alloca() holds stale frames, and none of them may be shown.
    if "-DOWN_WRAPPER" in flags:
        assert_stacks(stacks, "in_alloca", f"{MAIN};in_alloca;own_poll")
    else:
        assert_stacks(stacks, "in_alloca[^;]*", f"{TRUNCATED};in_alloca[^;]*;[^;]*poll[^;]*")


def test_go():
    stacks = sleeping_stacks(golang.build("sleeper.go"))
    assert_stacks(stacks, "main.doze", "runtime.goexit(.abi0)?;runtime.main;main.main;main.doze")
    assert_stacks(stacks, "runtime.sysmon", f"({ANY};)*runtime.mstart1;runtime.sysmon")
    assert not [stack for stack in stacks if re.match(TRUNCATED, stack)]


def test_rust():
    require_tools("rustc")
    run("rustc", "-O", "-C", "force-frame-pointers=yes", PROGRAMS / "sleeper.rs")
    stacks = sleeping_stacks("./sleeper")
    assert_stacks(stacks, "sleeper::doze", f"{THREAD};.*sleeper::doze")
    assert_stacks(stacks, "sleeper::main", f"{MAIN};.*sleeper::main")


def test_python():
    require_tools("python3")
    stacks = sleeping_stacks("python3", "-c", "import time; time.sleep(1)")
    assert_stacks(stacks, "[^;]*(nanosleep|select)[^;]*", "_start;.*;_PyEval_EvalFrameDefault")


def test_node():
    require_tools("node")
    needs.node_symbols.require()
    wait = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000)"
    stacks = sleeping_stacks("node", "-e", wait)
    assert_stacks(stacks, "[^;]*AtomicsWait[^;]*", "_start;.*;node::Start.*AtomicsWait[^;]*")


def test_java():
    require_tools("java", "javac")
    run("javac", "-d", ".", PROGRAMS / "Sleeper.java")
    stacks = sleeping_stacks("java", "-XX:+PreserveFramePointer", "Sleeper", 1200)
    assert_stacks(stacks, "JVM_Sleep", f"{THREAD};.*JVM_Sleep")
    assert_stacks(stacks, "Java_sun_nio_ch_EPoll_wait", f"{THREAD};.*EPoll_wait")
    assert_stacks(stacks, "Java_sun_nio_ch_[^;]*_read0", f"{THREAD};.*_read0")
