# SPDX-License-Identifier: GPL-3.0-or-later
"""Python's frames, held against the interpreter's own account of them."""

import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import build, hotbin, needs, ordinary_user, record, report, run, runtimes
from harness.attaching import FAULTS, Background, watching
from harness.places import PROGRAMS
from harness.python_scenes import SAMPLING, play, samples, short_name
from harness.stacks import TRUNCATED, Stacks

pytestmark = needs.unwinding.mark

PYTHON = [sys.executable]
LOOP = "_PyEval_EvalFrameDefault"
BPF = "-g", "--capture=bpf"
STOPS = "-g", "--capture=perf", "--jit"
SCENES = "calls specialised generators coroutines recursion threads worker odd_file edited".split()
BUSY = "def busy():\n for _ in range({}): pass\nbusy()"

# After a fork, these unmap a page while they copy it, so BPF cannot read the names in it then.
COPY_ON_WRITE = {"do_wp_page", "wp_page_copy"}

each_python = pytest.mark.parametrize("python", runtimes.pythons())


def require(options):
    (needs.bpf_capture if options == BPF else needs.ptrace).require()


def assert_matches_interpreter(played, found, actions=("spin", "compress")):
    """Each call of leaf() was seen, and none had other callers or lines than Python says."""
    seen = [
        sample.callers_of("leaf")
        for sample in found
        if any(sample.callers_of(action) for action in actions) and sample.callers_of("leaf")
    ]
    assert {tuple(stack) for stack in seen} == {tuple(stack) for stack in played.stacks()}


def assert_no_mixed_stacks(found):
    callers = Counter(
        (colour, *sample.callers_of(f"{colour}_leaf")[0][0].split(":")[2:])
        for sample in found
        for colour in ("red", "blue")
        if sample.callers_of(f"{colour}_leaf")
    )
    made = [caller for caller in callers if caller[1].startswith("made_")]
    assert {(colour, name) for colour, name, _ in callers.keys() - made} == {
        ("red", "red"),
        ("blue", "blue"),
    }
    assert len(made) > 10
    assert all(name == f"made_{colour[0]}_{file[-3:]}" for colour, name, file in made), made


@pytest.mark.parametrize("options", [BPF, STOPS], ids=["bpf", "stops"])
@each_python
def test_running_threads(python, options):
    require(options)
    played = play(
        [python], "spin", *SCENES, "alternate", "reuse", "subinterpreter", options=options
    )
    found = [sample for sample in samples() if COPY_ON_WRITE.isdisjoint(sample.functions)]
    assert_matches_interpreter(played, found)
    assert_no_mixed_stacks(found)
    assert ("by stopping them 499 times a second" in played.messages) == (options == STOPS)
    assert "next: hotbin report --by function --show-frames 'py::*'" in played.messages
    assert "checks" not in played.messages
    assert "[unknown]" not in {short_name(name) for sample in found for name, _ in sample.python}

    inside = filter(None, (sample.callers_of("inside") for sample in found))
    assert {tuple(short_name(name) for name, _ in stack) for stack in inside} == {
        ("<module>", "subinterpreter", "<module>")
    }

    # A C extension lies under the function that called it, which does not hold the GIL.
    compressing = [sample.functions for sample in found if "deflate" in sample.functions]
    innermost = [next((f for f in stack if f.startswith("py::")), None) for stack in compressing]
    assert any(innermost) or python != Path(sys.executable)  # Others may have no name for zlib.
    assert {short_name(name) for name in innermost if name} <= {"compress"}
    for stack, name in zip(compressing, innermost):
        assert not name or stack.index("deflate") < stack.index(name)

    # The C function that calls a sort's key lies between the two Python functions.
    keyed = [sample.functions for sample in found if "<lambda>" in "".join(sample.functions)]
    assert keyed
    for stack in keyed:
        at = next(index for index, name in enumerate(stack) if "<lambda>" in name)
        assert not stack[at + 1].startswith("py::") and stack[-1] == "_start"


def test_a_name_in_an_unmapped_page_is_unknown_until_the_collector_has_mapped_it():
    require(BPF)
    play(PYTHON, "spin", "paged_out", options=BPF)
    stacks = filter(None, (sample.callers_of("spin") for sample in samples()))
    callers = [short_name(stack[0][0]) for stack in stacks]
    assert set(callers) == {"[unknown]", "paged_out.<locals>.far"}
    assert callers[0] == "[unknown]" != callers[-1]


@each_python
def test_each_line_has_exactly_its_page_faults(python):
    require(BPF)
    played = play([python], "spin", "lines", options=BPF, sampling=FAULTS)
    lines = Counter(
        sample.python[0][1]
        for sample in samples()
        if sample.python and sample.python[0][0] == "py::faults:generated"
    )
    first, *rest = played.printed[0]

    # The first use of the interpreter's code for the statement may fault too.
    assert lines[first] >= 1
    assert {line: count for line, count in lines.items() if line > first} == dict.fromkeys(rest, 1)


@each_python
def test_waiting_threads_without_bpf(python):
    needs.ptrace.require()
    user = ordinary_user() if python == Path(sys.executable) else None
    options = "--wall", "--capture=perf"
    scenes = "coroutines", "threads", "worker"
    played = play([python], "sleep", *scenes, options=options, sampling=(), user=user)
    assert_matches_interpreter(played, samples("state:blocked"), ["sleep"])
    assert "that takes --jit" in played.messages


def test_waiting_threads_with_bpf():
    needs.bpf_waits.require()
    options = "--wall", "--capture=bpf"
    played = play(PYTHON, "sleep", "coroutines", "threads", options=options, sampling=())
    assert_matches_interpreter(played, samples("state:blocked"), ["sleep"])


def test_a_command_that_falls_asleep_at_once(capture):
    """Its first snapshot is taken before the collector knows that it is Python."""
    needs.ptrace.require()
    script = "import time\ndef nap(): time.sleep(1.3)\nnap()"
    record(*PYTHON, "-IS", "-c", script, options=["--wall"], sampling=())
    functions = report("--show-frames=py::*", by="function")
    assert functions.samples(function="py::nap:<string>") > 1200


def test_stacks_past_the_limits_are_marked():
    require(BPF)
    played = play(PYTHON, "spin", "too_deep", options=BPF)
    stacks = Stacks("--no-inline")
    for function in "pong", "descend":
        assert stacks.assert_all(f".*py::{function}:.*py::leaf:.*", f"{TRUNCATED};.*")
    assert played.minor < 11 or max(len(sample.functions) for sample in samples()) == 4096


def test_frames_go_on_past_a_cut_native_stack_and_are_not_blamed_for_it():
    require(BPF)
    needs.x86_64.require()
    Path("spin.s").write_text(
        ".globl spin\n.type spin, @function\nspin: mov %rsp, %r8; mov $1, %ebp; sub %rdi, %rsp\n"
        "mov $1 << 28, %ecx\n1: dec %ecx; jnz 1b\nmov %r8, %rsp; xor %edi, %edi; call _exit@plt\n"
        ".size spin, . - spin\n"
    )
    run("gcc", "-shared", "-Wl,-z,noexecstack", "spin.s", "-o", "spin.so")
    script = "import ctypes, time\ndef call(): ctypes.CDLL('./spin.so').spin(64)\n"
    record(*PYTHON, "-c", script + "time.sleep(1.5); call()", options=BPF, sampling=SAMPLING)
    assert Stacks().matching(f"{TRUNCATED};py::<module>:<string>;py::call:<string>;spin")
    assert re.search(r"most end in \S*spin.so", hotbin("report", "--tree").stderr)


def test_the_whole_system_with_another_mount_and_pid_namespace():
    require(BPF)
    needs.system_wide.require()
    needs.root_namespaces.require()
    script = "print(flush=True); input()\n" + BUSY.format(5 * 10**6)
    with Background("unshare", "-mpf", "--mount-proc", *PYTHON, "-c", script) as program:
        program.stdout.readline()
        (pid,) = Path(f"/proc/{program.pid}/task/{program.pid}/children").read_text().split()
        with watching("-s", *BPF, sampling=SAMPLING) as collector:
            program.communicate("\n")
            collector.finish(2)
    functions = report(f"tgid:{pid}", "--show-frames=py::*", by="function", whole=False)
    assert functions.samples(function="py::busy:<string>") > 0.7 * functions.samples()


def test_a_stripped_program_that_embeds_python():
    """Nothing in its name says Python, and its other thread has no Python frames."""
    require(BPF)
    needs.static_python.require()
    program = build(
        "embedding.c", needs.static_python.is_met(), "-rdynamic", "-s", "-lm", "-lz", "-lexpat"
    )
    script = "import time; time.sleep(1)\n" + BUSY.format(2 * 10**7)
    record(program, script, options=BPF, sampling=SAMPLING)
    stacks = Stacks()
    assert sum(stacks.matching(f"_start;.*;py::busy:<string>;{LOOP}.*").values()) > 20
    assert stacks.matching(".*;native_work.*") and not stacks.matching(".*py::.*native_work.*")


def test_trampolines_do_not_repeat_frames():
    require(BPF)
    needs.python_3_12.require()
    python = needs.python_with_trampolines(), "-X", "perf"
    played = play(python, "spin", "calls", "generators", options=BPF)
    for pid in report(by="pid", whole=False).values("pid"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert_matches_interpreter(played, samples())


@pytest.mark.parametrize(
    "options, advice",
    [
        (["-g", "--capture=perf"], "that takes --jit"),
        (["-g", "--lazy-conversion"], "--lazy-conversion keeps only"),
        ([], None),
    ],
)
def test_one_line_says_how_to_get_the_frames(options, advice):
    said = record(*PYTHON, "-c", BUSY.format(10**6), options=options).stderr
    lines = [line for line in said.splitlines() if "Python" in line]
    assert [advice in line for line in lines] == ([True] if advice else [])


def test_stops_cannot_stand_for_other_events():
    said = record(*PYTHON, "-c", "import json", options=STOPS, sampling=FAULTS).stderr
    assert "only cpu-clock, task-clock and cycles" in said and "stopping" not in said


@pytest.mark.parametrize(
    "version, cause",
    [
        ("0x036300f0", "it is Python 3.99, and hotbin knows 3.8 to 3.15"),
        ("0x030d00a1", "it is an alpha or beta of Python 3.13"),
        ("0x030d00f0", "its _Py_DebugOffsets are not those of Python 3.13"),
        ("0", "it is older than Python 3.8"),
    ],
)
def test_an_unknown_version_keeps_its_native_frames(version, cause):
    Path("fake.c").write_text(f"char _PyRuntime[99] = {{1}}; const long Py_Version = {version};")
    run("gcc", "-O2", "-pthread", "fake.c", PROGRAMS / "burn.c", "-o", "program")
    said = record("./program", 30, options=["-g"]).stderr
    assert len(re.findall("Python functions of .*/program are not shown: " + cause, said)) == 1
    assert Stacks().matching("_start;.*;main;alpha")


def test_memory_that_fails_a_check_gives_native_frames():
    require(BPF)
    damage = """import ctypes, time, types
time.sleep(1.5)  # for the interpreter to be parsed
ctypes.c_ssize_t.from_address(id(types.CodeType) + 32).value += 8  # tp_basicsize
"""
    result = record(
        *PYTHON, "-c", damage + BUSY.format(2 * 10**7), options=BPF, sampling=SAMPLING
    )
    assert result.stderr.count("its frames in memory fail hotbin's checks") == 1
    stacks = Stacks()
    missing = stacks.profile.totals["no_interpreted_frames"]
    assert missing >= 32 and f"{missing} without interpreted frames" in result.stderr
    assert stacks.matching(f"_start;.*;{LOOP}") and not stacks.matching(".*py::busy.*")
