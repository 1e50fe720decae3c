# SPDX-License-Identifier: GPL-3.0-or-later
"""record -g on C programs. Every sample of a function must have just the right callers."""

import os
import platform
import re
import resource

import pytest
from harness import (
    build,
    hotbin,
    needs,
    ordinary_user,
    record,
    require_sampling,
    require_tools,
    run,
)
from harness.places import PROGRAMS
from harness.stacks import ANY, MAIN, THREAD, TRUNCATED, Stacks

pytestmark = [needs.unwinding.mark, pytest.mark.usefixtures("capture")]

MILLISECONDS = 60
SAMPLING = ("-e", "cpu-clock", "-F", 2000)
LARGEST_PERF_COPY = "--stack-size=61440"

ABIS = ["-m64", "-m32"] if needs.x86_64.is_met() else ["-mabi=lp64"]
EVERY_CALL = ("-fno-optimize-sibling-calls", "-fno-builtin", "-fomit-frame-pointer")
FRAME_POINTERS = ("-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
NO_EH_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
NO_UNWIND_DATA = (*NO_EH_FRAME, "-g0")

# What lies between main and alpha in each scene.
CALLERS = {
    "sorting": "sorting(;[^;]*(sort|libc)[^;]*){1,4};compare",
    "frame_20k": "frame_20k",
    "deep": "deep(;descend){300}",
    "realigned": "realigned",
    "no_return": "no_return;last_words",
    "signalled": f"signalled;_*kill(;__kernel_vsyscall)?;{ANY};handler",
}


def program(*flags):
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            require_tools(f"ld.{flag.removeprefix('-fuse-ld=')}")
    if "-m32" in flags:
        needs.programs_32_bit.require()
    if "-fcf-protection" in flags:
        needs.x86_64.require()
    return build("stacks.c", *EVERY_CALL, *flags)


def play(scene, *flags, options=(), milliseconds=MILLISECONDS):
    record(program(*flags), scene, milliseconds, options=("-g", *options), sampling=SAMPLING)
    return Stacks("--no-inline")


@pytest.mark.parametrize("bits", ABIS)
@pytest.mark.parametrize("scene", CALLERS)
def test_stacks_are_whole_without_frame_pointers(scene, bits):
    play(scene, bits).assert_callers("alpha", f"{MAIN};{CALLERS[scene]}")


@pytest.mark.parametrize(
    "flags",
    [
        ("-static",),
        ("-static-pie",),
        ("-static", "-m32"),
        ("-Wl,--no-eh-frame-hdr",),
        NO_EH_FRAME,
        (*NO_EH_FRAME, "-gz"),
        (*NO_EH_FRAME, "-m32"),
        (*NO_UNWIND_DATA, *FRAME_POINTERS),
    ],
    ids=" ".join,
)
def test_each_source_of_rules(flags):
    play("sorting", *flags).assert_callers("alpha", f"{MAIN};{CALLERS['sorting']}")


def test_debug_frame_in_a_separate_file():
    path = program(*NO_EH_FRAME)
    run("objcopy", "--only-keep-debug", path, "stacks.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=stacks.debug", path)
    record(path, "plain", MILLISECONDS, options=["-g"], sampling=SAMPLING)
    Stacks("--no-inline").assert_callers("alpha", f"{MAIN};plain")


@pytest.mark.parametrize("scene", ["sorting", "realigned", "no_return"])
def test_code_with_no_rules_and_no_frame_pointers(scene):
    play(scene, *NO_UNWIND_DATA).assert_callers("alpha", f"{MAIN};{CALLERS[scene]}")


def test_stripped_program():
    stacks = play("deep", "-s")
    unnamed = "[^;]*stacks[^;]*"
    whole = f"{unnamed};__libc_start_main[^;]*;{ANY}(;{unnamed}){{303}}"
    assert stacks.assert_all(whole, whole) > 0.9 * stacks.profile.samples(image=program("-s"))


@pytest.mark.parametrize(
    "flags",
    [
        ("-fuse-ld=bfd",),
        ("-fuse-ld=bfd", "-fcf-protection", "-Wl,-z,ibtplt"),
        ("-fuse-ld=bfd", "-m32"),
        ("-fuse-ld=lld",),
        ("-fuse-ld=mold",),
    ],
    ids=" ".join,
)
def test_plt_stubs(flags):
    """The faults come at once, so with small copies an ordinary user's ring can hold them all."""
    options = ["-g", "--stack-size=2048"]
    record(program(*flags), "stubs", 0, options=options, sampling=("-e", "page-faults:period=1"))
    assert Stacks("--no-inline").assert_callers("abs@plt", f"{MAIN};stubs") >= 45


@pytest.mark.parametrize("flags", [(), ("-m32",), FRAME_POINTERS], ids=" ".join)
def test_prologues_and_epilogues(flags):
    play("prologues", *flags).assert_callers("all_prologue", f"{MAIN};prologues")


@pytest.mark.parametrize("bits", ABIS)
def test_vdso(bits):
    stacks = play("clocks", bits)
    assert stacks.profile.samples(image="[vdso]") > 10
    stacks.assert_all(".*clock_gettime.*", f"{MAIN};clocks;(cpu_microseconds;)?_*clock_gettime.*")


@pytest.mark.parametrize("bits", ABIS)
def test_threads(bits):
    play("threads", bits).assert_callers("alpha", f"{MAIN};threads", f"{THREAD};worker")


def test_vfork():
    """A timer seldom hits so short a call, but the parent must sleep in it."""
    require_sampling("kernel")
    record(program(), "vforking", 0, options=["-g"], sampling=("-e", "context-switches:period=1"))
    stacks = Stacks("--no-inline")
    assert stacks.assert_all("(.*;)?_*vfork(;.*)?", f"{MAIN};vforking;_*vfork(;.*)?") >= 20


def test_handler_on_a_stack_of_its_own():
    """The copy is of the handler's stack, so nothing beyond the interrupted function is known.

    A link register holds one caller more.
    """
    caller = "other_stack;" if platform.machine() == "aarch64" else ""
    play("other_stack").assert_callers("alpha", f"{TRUNCATED};{caller}_*kill;{ANY};handler")


@pytest.mark.parametrize("unwind", ["auto", "fp"])
@pytest.mark.parametrize("flags", [(), NO_EH_FRAME, ("-m32",)], ids=" ".join)
def test_frameless_leaf_keeps_its_caller(flags, unwind):
    stacks = play("mid", *FRAME_POINTERS, *flags, options=[f"--unwind={unwind}"])
    stacks.assert_callers("leaf", f"((_start;)?__libc_start_main[^;]*;)?{ANY};main;mid")


def test_frameless_leaf_without_rules_does_not_skip_its_caller():
    play("mid", *FRAME_POINTERS, *NO_UNWIND_DATA).assert_callers("leaf", f"{MAIN};mid")


@pytest.mark.parametrize("bits", ABIS)
def test_huge_frame_with_frame_pointers(bits):
    stacks = play("frame_100k", *FRAME_POINTERS, bits, options=[LARGEST_PERF_COPY])
    stacks.assert_callers("alpha", "[^;]*libc[^;]*;main;frame_100k;plain")


def test_huge_frame_without_frame_pointers_is_truncated_and_counted():
    stacks = play("frame_100k", options=[LARGEST_PERF_COPY])
    cut = stacks.assert_callers("alpha", f"{TRUNCATED};frame_100k;plain")
    assert cut == stacks.profile.samples(symbol="alpha")
    report = hotbin("report", "--tree")
    assert "[truncated]" in report.stdout
    assert "frame-pointer" in report.stdout + report.stderr


def test_only_bpf_copies_past_untouched_pages(capture):
    callers = MAIN if capture == "bpf" else TRUNCATED
    play("untouched").assert_callers("alpha", f"{callers};untouched;plain")


def test_fp_mode_stops_where_frame_pointers_do():
    stacks = play("frame_20k", options=["--unwind=fp"])
    stacks.assert_callers("alpha", f"{TRUNCATED};frame_20k")


@pytest.mark.parametrize("size, callers", [(16384, TRUNCATED), (24576, MAIN)])
def test_stack_size(size, callers):
    stacks = play("frame_20k", options=[f"--stack-size={size}"])
    stacks.assert_callers("alpha", f"{callers};frame_20k")


def test_ordinary_user_with_little_locked_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (64 * 1024, 64 * 1024))

    # The kernel's allowance for rings is for each user, and other tests may be using nobody's.
    user = ordinary_user()
    if user.identity:
        user.identity["user"] -= 1 + os.getpid() % 100
    sampling = ("-e", "cpu-clock", "-F", 250)
    user.record(program(), "frame_20k", 200, options=["-g"], sampling=sampling, preexec_fn=limit)
    Stacks("--no-inline", hotbin=user).assert_callers("alpha", f"{MAIN};frame_20k")


@pytest.mark.parametrize(
    "scene, entered_from, in_kernel",
    [
        ("system_calls", "_*getppid", "(do_syscall_64|el0_svc)"),
        ("page_faults", "touch", "handle_mm_fault"),
    ],
)
def test_kernel_frames_lie_on_top_of_user_frames(scene, entered_from, in_kernel):
    require_sampling("kernel")
    needs.kernel_addresses.require()
    stacks = play(scene, milliseconds=150)

    entry = "(entry_SYSCALL_64|asm_exc_page_fault|asm_fred_entry|el0t?_(64_)?sync)[^;]*"
    stacks.assert_all(
        f"(.*;)?{entered_from};(.*;)?{in_kernel}.*",
        f"{MAIN};{scene};{entered_from};{entry};(.*;)?{in_kernel}.*",
    )
    assert not stacks.matching(f".*{in_kernel}.*;(main|{scene}|{entered_from})(;.*)?")


def test_recursion_counts_a_sample_once():
    stacks = play("deep")
    beneath = sum(stacks.matching(".*;descend(;.*)?").values())
    listing = hotbin("report", "--inclusive").stdout
    assert re.findall(r"^\S+ +\S+ +(\d+) .* descend$", listing, re.MULTILINE) == [str(beneath)]


def test_inlined_calls_are_frames():
    play("inlining").assert_callers("alpha", f"{MAIN};inlining")
    callers = ".*;main;inlining;outer[^;]*;inner[^;]*"
    Stacks().assert_all(".*;alpha;spin[^;]*", f"{callers};alpha;spin[^;]*")


def test_inlined_calls_are_at_their_lines():
    play("inlining", options=["--trace"])
    source = (PROGRAMS / "stacks.c").read_text().splitlines()
    listing = hotbin("script", "-F", "ip,sym,srcline").stdout
    chains = re.findall(r" outer\n +stacks.c:(\d+).*\n.* inlining\n +stacks.c:(\d+)", listing)
    calls = {tuple(source[int(line) - 1].strip() for line in chain) for chain in chains}
    assert calls == {("inner();", "outer();")}
