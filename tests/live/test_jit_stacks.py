# SPDX-License-Identifier: GPL-3.0-or-later
"""record -g through generated code: no caller is skipped, and a stack that is cut says so."""

from pathlib import Path

import pytest
from harness import build, needs, record, require_tools, run
from harness.stacks import ANY, MAIN, TRUNCATED, Stacks
from test_jit import remove_perf_maps  # noqa: F401 (a fixture)

pytestmark = needs.unwinding.mark

JAVA = """
public class Work {
    static long leaf(long x) { return x * 31 + (x >> 3); }
    static long mid(long x) { for (int i = 0; i < 1000; i++) x = leaf(x); return x; }
    static long down(int depth) {
        if (depth > 0) return down(depth - 1) + 1;
        long x = 1;
        for (int i = 0; i < 100000; i++) x = mid(x);
        return x;
    }
    public static void main(String[] words) throws Exception {
        // Only so many samples can wait for libjvm to be parsed, which is slow under a sanitizer.
        Thread.sleep(1500);
        System.out.println(down(Integer.parseInt(words[0])));
    }
}"""

SCRIPT = """
function leaf(x) { return (x * 31 + (x >> 3)) | 0; }
function mid(x) { for (let i = 0; i < 1000; i++) x = leaf(x); return x; }
function down(depth) {
    if (depth > 0) return down(depth - 1) + 1;
    let x = 1;
    for (let i = 0; i < 100000; i++) x = mid(x);
    return x;
}
down(Number(process.argv[2]));"""

PYTHON = """
def leaf(x): return x * 31 % 1001
def mid(x):
    for _ in range(1000): x = leaf(x)
def top():
    for _ in range(2000): mid(1)
top()"""

WHOLE = f"(?!{TRUNCATED}).*"
SMALL_COPY = "--stack-size=1024"


def stacks_of(*command, options=()):
    record(*command, options=["-g", *options], sampling=("-e", "cpu-clock", "-F", 2000))
    return Stacks("--no-inline")


def java(*settings, depth=0):
    require_tools("java", "javac")
    Path("Work.java").write_text(JAVA)
    run("javac", "Work.java")
    return ["java", "-XX:-Inline", *settings, "Work", depth]


def node(depth=0):
    require_tools("node")
    Path("work.js").write_text(SCRIPT)
    return ["node", "--no-turbo-inlining", "work.js", depth]


def assert_nearly_all(stacks, chosen, expected):
    """An interpreter moves its return address about as it enters a method, so a few are off."""
    found, wanted = stacks.matching(chosen), stacks.matching(expected)
    others = {stack: n for stack, n in found.items() if stack not in wanted}
    assert sum(found.values()) >= 50, stacks.counts
    assert sum(others.values()) <= 0.03 * sum(found.values()), others


@pytest.mark.parametrize("when", ["early", "late"])
@pytest.mark.parametrize("shape", ["pushing", "storing", "stub"])
@pytest.mark.usefixtures("capture")
def test_a_leaf_has_its_caller_at_every_instruction(shape, when):
    stacks = stacks_of(build("jit_frames.c"), shape, when)
    if (shape, when) == ("storing", "late"):  # Its return address may be too far up to be kept.
        del stacks.counts["[truncated];storing"]
    stacks.assert_callers(shape, f"{MAIN};drive;outer")


@pytest.mark.parametrize("when", ["early", "late"])
@pytest.mark.usefixtures("capture")
def test_an_unwind_record_leads_through_a_frame_with_no_link(when):
    stacks = stacks_of(build("jit_frames.c"), "described", when)
    stacks.assert_callers("described", f"{MAIN};drive;outer")


@pytest.mark.parametrize(
    "shape, when", [("undescribed", "early"), ("undescribed", "late"), ("oversized", "early")]
)
@pytest.mark.usefixtures("capture")
def test_a_frame_that_cannot_be_unwound_ends_its_stack(shape, when):
    stacks = stacks_of(build("jit_frames.c"), shape, when)
    cut = stacks.matching(f"{TRUNCATED};{shape}")
    whole = stacks.matching(f"{MAIN};drive;outer;{shape}")  # at its first or last instruction
    assert cut
    assert stacks.matching(f".*;{shape}") == cut | whole


@pytest.mark.parametrize("depth, options", [(0, []), (60, [SMALL_COPY])])
def test_node(depth, options):
    stacks = stacks_of(*node(depth), options=["--jit", *options])
    down = f"(;{ANY}(down|Interpreter){ANY}){{{depth + 1},}}"
    assert_nearly_all(
        stacks, f".*[*]leaf {ANY}", f"{WHOLE}node::Start.*{down};{ANY}mid {ANY};{ANY}"
    )


@pytest.mark.parametrize(
    "settings, options",
    [([], ["--jit"]), pytest.param(["-XX:+PreserveFramePointer"], [], marks=needs.x86_64.mark)],
)
def test_java_goes_on_by_frame_pointers_beyond_the_copy(settings, options):
    """Without C2, whose prologue has a moment in which the kernel's chain is junk."""
    command = java("-Xbatch", "-XX:TieredStopAtLevel=1", *settings, depth=60)
    stacks = stacks_of(*command, options=[SMALL_COPY, *options])
    callers = "(;[^;]*(Work.down|Work.main|Interpreter)[^;]*){62,};[^;]*Work.mid[^;]*"
    assert_nearly_all(stacks, ".*Work.leaf[^;]*", f"{WHOLE}call_stub{callers};{ANY}")


def test_python_trampolines():
    needs.python_3_12.require()
    script = f"{PYTHON}\nimport os; print(os.getpid(), file=open('pids', 'a'), flush=True)"
    python = needs.python_with_trampolines()
    stacks = stacks_of(python, "-X", "perf", "-c", script, options=["--capture=perf"])
    assert_nearly_all(stacks, ".*py::leaf.*", "_start;.*py::top.*py::mid.*py::leaf.*")
