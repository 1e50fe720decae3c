# SPDX-License-Identifier: GPL-3.0-or-later
"""Go programs as they are shipped, against the names, lines and stacks that Go itself gives."""

import json
import os
import re
import shutil
from collections import Counter

import pytest
from harness import exact, golang, hotbin, needs, record, report, require_tools, run
from harness.places import PROGRAMS
from harness.stacks import ANY, TRUNCATED, Stacks

pytestmark = needs.x86_64.mark

FAULTS = 20  # in each scene
STRIP = "-ldflags=-s -w"
CGO = {"CGO_ENABLED": "1"}

# With lld, a PIE has its pointers only in relocations. Go's table has no section of its own there.
BUILDS = {
    "plain": ((), {}),
    "stripped": ((STRIP,), {}),
    "lld-pie": (("-buildmode=pie", f"{STRIP} -linkmode=external -extldflags=-fuse-ld=lld"), CGO),
}
SLOW_BUILDS = {
    "pie": (("-buildmode=pie", STRIP), {}),
    "external": ((f"{STRIP} -linkmode=external",), CGO),
    "i386": ((STRIP,), {"GOARCH": "386"}),
}
EVERY_BUILD = [
    *(pytest.param("go", *build, id=name) for name, build in BUILDS.items()),
    *(
        pytest.param(go, *build, id=f"{go}-{name}")
        for go in golang.OTHER_TOOLCHAINS
        for name, build in (BUILDS | SLOW_BUILDS).items()
    ),
]
every_toolchain = pytest.mark.parametrize("go", ["go", *golang.OTHER_TOOLCHAINS])

MAIN = "runtime.goexit;runtime.main;main.main"

# Real frames that Go's traceback leaves out.
WRAPPER = r"runtime.(deferCallSave|reflectcallSave|runOpenDeferFrame|call\d+) "

# A ring holds all the samples of a run, and the deepest stack does not fit into a dump.
SMALL_DUMP = "--stack-size=8192"


def function_of(frame):
    return frame.split(" ")[0]


def recorded_stacks():
    hotbin("export", "--format=pprof", "-o", "profile")
    stacks = Counter()
    for stack, count in golang.read_stacks("profile").items():
        shown = (frame for frame in stack if not re.match(WRAPPER, frame))
        stacks[tuple(frame.replace(".abi0 ", " ") for frame in shown)] += count
    return stacks


def stacks_by_go(program):
    """For each function, the stacks that Go's traceback gives below it."""
    stacks = {}
    for line in run(program).stderr.splitlines():
        leaf, *frames = line.split("\t")
        stacks.setdefault(leaf, []).append(tuple(frames))
    return stacks


def assert_each_scene(found, expected):
    # The kernel copies a stack without waiting, so a busy page can cut one short.
    is_cut = {stack: n for stack, n in found.items() if "truncated" in stack[-1]}
    assert sum(is_cut.values()) <= 1, is_cut
    assert found.keys() - is_cut.keys() <= set(expected)
    lost = report().totals["lost"]
    assert all(found[stack] + lost >= FAULTS - 1 for stack in expected), found


def assert_stacks_match_go(program, option, has_frame_pointers=True):
    expected = stacks_by_go(program)
    exact.record(program, options=("-g", option))

    probes, switches = Counter(), Counter()
    for stack, count in recorded_stacks().items():
        functions = [function_of(frame) for frame in stack]
        if functions[0] == "main.touch":
            assert functions[1] == "main.probe"
            probes[stack[2:]] += count
        elif "runtime.systemstack" in functions and "main.onSystemStack" in functions:
            callers = functions[functions.index("runtime.systemstack") + 1 :]
            if "runtime.Callers" in callers:
                assert callers[:2] == ["runtime.callers", "runtime.Callers"]
                switches[stack[functions.index("runtime.Callers") :]] += count

    assert_each_scene(probes, expected["main.probe"])
    assert_each_scene(switches, expected["runtime.Callers"] if has_frame_pointers else [])


@pytest.mark.parametrize("go, flags, settings", EVERY_BUILD)
def test_each_frame_has_the_function_file_and_line_that_go_gives(go, flags, settings):
    program = golang.build("scenes.go", go=go, flags=flags, **settings)
    if settings.get("GOARCH") == "386":
        assert_stacks_match_go(program, "--stack-size=61440", has_frame_pointers=False)
    else:
        assert_stacks_match_go(program, SMALL_DUMP)


@every_toolchain
@pytest.mark.usefixtures("capture")
def test_frame_pointers_give_the_same_stacks(go):
    assert_stacks_match_go(golang.build("scenes.go", go=go, flags=[STRIP]), "--unwind=fp")


@every_toolchain
@pytest.mark.usefixtures("capture")
def test_calls_of_c_and_back(go):
    program = golang.build("scenes.go", "scenes_cgo.go", go=go, **CGO)
    exact.record(program, options=["-g", SMALL_DUMP])
    stacks = Stacks("--no-inline")
    stacks.counts = Counter({key.replace(".abi0", ""): n for key, n in stacks.counts.items()})

    def from_go(name):
        return f"{MAIN};main.callC;main._Cfunc_{name};runtime.cgocall;runtime.asmcgocall;{ANY}"

    stacks.assert_callers("touch_in_c", from_go("touch_in_c"))
    stacks.assert_callers(
        "main.touchFromC",
        f"{from_go('call_back')};call_back;calledBack;crosscall2(;{ANY})+",
    )


@every_toolchain
@pytest.mark.usefixtures("capture")
def test_the_vdso_and_signal_handlers_lead_to_the_goroutine(go, monkeypatch):
    program = golang.build("scenes.go", go=go, flags=[STRIP])
    monkeypatch.setenv("TIMED", "1")
    record(program, options=["-g"], sampling=("-e", "cpu-clock", "-F", 4000))
    stacks = Stacks("--no-inline")

    clock = f"{MAIN};main.repeat;main.readClock;(runtime.nanotime;)*runtime.nanotime1;.+"
    assert stacks.matching(clock), stacks.counts
    handler = f"{MAIN};main.repeat;main.crashAndRecover;main.crash;runtime.sigreturn[^;]*;.+"
    assert stacks.matching(handler), stacks.counts


def test_a_stripped_program_has_lines_in_each_view():
    exact.record(golang.build("scenes.go", flags=[STRIP]))
    source = (PROGRAMS / "scenes.go").read_text().splitlines()
    line = 1 + source.index("func touch(page []byte) { page[0] = 1 }")
    faults = 5 * FAULTS

    only = "-i", "main.touch"
    assert re.search(rf"^{faults} .* scenes.go:{line} ", hotbin("report", "-g", *only).stdout, re.M)
    by_line = hotbin("report", "--by", "line", *only).stdout
    assert re.search(rf"^{faults} .* scenes.go:{line}$", by_line, re.M)
    listing = hotbin("annotate", "--source", *only).stdout
    assert re.search(rf"^ *{faults} .*func touch\(", listing, re.M)
    assembly = hotbin("annotate", "--assembly", "-i", "main.probe,main.touch").stdout
    assert "<main.touch>" in assembly


def test_the_unstripped_file_stands_in_for_the_recorded_one():
    """Its symbols have a suffix such as ".abi0" where Go's table has none."""
    golang.build("scenes.go", flags=["-ldflags=-B 0x0123456789abcdef"])
    os.mkdir("kept")
    shutil.copy("app", "kept/app")
    require_tools("llvm-strip")
    run("llvm-strip", "app")
    exact.record("./app")
    os.remove("app")
    assert "scenes.go" in hotbin("report", "-g", "--image-path=kept").stdout


@pytest.mark.usefixtures("capture")
def test_work_for_a_goroutine_that_cannot_be_reached_is_marked():
    """Go grows a stack from another one, and records the goroutine only in its heap."""
    exact.record(golang.build("scenes.go", flags=[STRIP]), options=["-g", SMALL_DUMP])
    growth = Stacks("--no-inline").matching(".*;runtime.copystack;.*")
    assert all(re.match(TRUNCATED, stack) for stack in growth)
    assert any(re.match(f"{TRUNCATED};runtime.morestack;", stack) for stack in growth)

    tree = hotbin("report", "--tree", "--format=json", "-i", "runtime.copystack").stdout
    truncation = json.loads(tree)["truncation"]
    assert "another stack" in truncation["cause"]
    assert "grows a stack" in truncation["remedy"] and " -f" not in truncation["remedy"]
