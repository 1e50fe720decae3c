# SPDX-License-Identifier: GPL-3.0-or-later
"""Whichever allocation or write fails, the result is right or refused, and nothing is lost."""

import contextlib
import os
import random
import re
import shutil
import struct
import sys
from pathlib import Path

import pytest
from harness import build, exact, hotbin, java, needs, record, report, require_sampling, run
from harness.attaching import Background
from harness.places import BUILD
from harness.sessions import make_current, stored
from harness.terminal import Terminal
from test_kernel_events import TRACEFS, WRITE, WRITES, after

# How many faults of a kind each command meets. Set it high to try every one.
TRIALS = int(os.environ.get("HOTBIN_FAULT_TRIALS", 20))
SLOW_TRIALS = TRIALS // 4
KINDS = ["FAIL_ALLOCATION", "FAIL_WRITE"]
ENTER_SCREEN, LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
OLD = b"an earlier result\n"

SCRIPT = """\
app 100 [001] 10.000100: 250000 cpu-clock:u:
\t401010 parse+0x10 (/made-up/app)
\t402020 main+0x20 (/made-up/app)

app 100 [001] 10.000350: 250000 cpu-clock:u:
\t402030 main+0x30 (/made-up/app)

"""


@pytest.fixture
def faults():
    """Yields environments: one without a fault, one with short writes, and then the failures."""
    needs.no_asan.require()
    library = build("failing.c", "-shared", "-fPIC", name="../failing.so")
    counts = Path("../counts").absolute()
    base = {**os.environ, "LD_PRELOAD": library}

    def each(kind, trials=TRIALS):
        yield {**base, "FAULT_COUNTS": str(counts)}, None
        count = struct.unpack("2N", counts.read_bytes())[KINDS.index(kind)]
        assert count > 0
        yield {**base, "SHORT_WRITES": "7"}, None
        for number in sorted(random.Random(1).sample(range(count), min(count, trials))):
            yield {**base, kind: str(number + 1)}, f"{kind}={number + 1}"

    return each


def succeeded(result, fault):
    """Checks that a failure has a fault behind it, is no crash, and names its cause."""
    if result.returncode:
        assert fault and 0 < result.returncode < 128, (fault, result.stderr)
        cause = "no space left" if "WRITE" in fault else "memory"
        assert cause in result.stderr.lower(), fault
    return result.returncode == 0


def sessions():
    return {path.name: path.read_bytes() for path in Path("hotbin_data").iterdir()}


def start_again(content):
    shutil.rmtree("hotbin_data", ignore_errors=True)
    make_current(content)


def assert_right_or_untouched(command, environments):
    hotbin(*command.split(), "-o", "out")
    right = Path("out").read_bytes()
    for env, fault in environments:
        Path("out").write_bytes(OLD)
        result = hotbin(*command.split(), "-o", "out", env=env, status=None)
        assert Path("out").read_bytes() == (right if succeeded(result, fault) else OLD), fault
        assert sorted(os.listdir()) == ["hotbin_data", "out"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "command",
    [
        "report -l",
        "report -c --format=json",
        "report -d --format=xml",
        "export --format=folded",
        "export --format=pprof",
        "export --format=callgrind",
        "export --format=firefox",
        "export --format=html",
        "script",
        "script --focus=* --hide-frames=main -e absent",
    ],
)
def test_an_output_is_right_or_untouched(faults, command, kind):
    make_current(stored("1/trace"))
    # libxml2 keeps quiet about a few of its failures, which only trying them all finds.
    assert_right_or_untouched(command, faults(kind, sys.maxsize if "xml" in command else TRIALS))


@pytest.mark.parametrize("trace", [(), ("--trace",)], ids=["seconds", "trace"])
def test_a_view_of_time_is_right_or_untouched(faults, trace):
    program = build("waits.c", "-static", name="../waits")
    record(program, "sleep", 50, "cpu", 20, options=["--wall", *trace], sampling=())
    os.unlink(program)
    for command in (
        "report --by=time,clock,state",
        "report --tree --since=1h --time=+0- state:blocked",
        "export --format=firefox",
        "export --format=html",
        "export --format=pprof --max-stacks=3",
    ):
        assert_right_or_untouched(command, faults("FAIL_ALLOCATION", TRIALS // 2))


@pytest.mark.parametrize("kind", KINDS)
def test_a_replaced_archive_is_the_old_one_or_the_new(faults, kind):
    def pack(**options):
        return run(BUILD / "compat/oparchive", "--session-dir=hotbin_data", "-o", "pack", **options)

    def content():
        files = [*Path("pack/images").glob("*/*"), *Path("pack/sessions").glob("*")]
        return {path: path.read_bytes() for path in files}

    exact.record(exact.build("burn.c", "-static"), 5)
    pack()
    old = content()
    shutil.move("pack", "old")
    exact.record(exact.build("burn.c", "-static", "-O1"), 5)
    pack()
    new = content()

    for env, fault in faults(kind):
        shutil.rmtree("pack")
        shutil.copytree("old", "pack")
        result = pack(env=env, status=None)
        if succeeded(result, fault):
            assert content() == new or "memory" in result.stderr, fault
        else:
            assert content() in (old, new), fault
            pack()
            assert content() == new, fault
        assert not Path("pack/.new").exists()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("command", ["import script.txt", "merge hotbin_data other"])
def test_a_new_session_is_right_or_absent(faults, command, kind):
    old = stored("1/flat")
    make_current(old)
    make_current(stored("1/stacks"), "other")
    Path("script.txt").write_text(SCRIPT)
    hotbin(*command.split())
    right = hotbin("export", "--format=folded").stdout

    for env, fault in faults(kind):
        start_again(old)
        if succeeded(hotbin(*command.split(), env=env, status=None), fault):
            assert hotbin("export", "--format=folded").stdout == right, fault
            assert sessions()["previous"] == old
        else:
            assert sessions() == {"current": old}, fault


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [("-g",), ("--append",)], ids=["new", "append"])
def test_a_recording_harms_no_earlier_one(faults, options, kind):
    old = stored("1/appended")
    program = build("burn.c")

    for env, fault in faults(kind):
        start_again(old)
        result = record(program, 10, options=options, env=env, status=None)
        assert any(content.startswith(old) for content in sessions().values()), fault
        if succeeded(result, fault):
            profile = report(whole=False)
            assert profile.complete, fault
            # Names may be missing, but not silently.
            if not profile.samples(symbol="alpha"):
                assert fault and "memory" in result.stderr, fault
        if "--append" in options:
            assert report(whole=False).samples(symbol="parse") == 11, fault


def test_a_count_is_whole_or_refused(faults):
    require_sampling()
    for env, fault in faults("FAIL_ALLOCATION"):
        result = hotbin("count", "-b", "-e", "page-faults", "true", env=env, status=None)
        if succeeded(result, fault):
            assert re.fullmatch(r"\npage-faults,\d+,100.00\n", result.stdout), fault


def assert_recorded(result, fault, is_right):
    """A recording that succeeds is whole. If it lacks names or frames, it has said why."""
    if succeeded(result, fault):
        assert report(whole=False).complete, fault
        said = result.stderr + hotbin("report", "--tree").stderr
        assert is_right() or (fault and "memory" in said), (fault, said)


def samples_under(function):
    lines = hotbin("export", "--format=folded", "--no-inline").stdout.splitlines()
    return sum(int(line.split()[-1]) for line in lines if function in line)


@needs.unwinding.mark
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.usefixtures("capture")
def test_stacks_are_right_or_explained(faults, kind):
    program = exact.build("burn.c", "-static")
    for env, fault in faults(kind, SLOW_TRIALS):
        result = exact.record(program, 40, options=["-g"], env=env, status=None)
        assert_recorded(result, fault, lambda: samples_under("main;alpha") >= 40)


@needs.unwinding.mark
def test_a_queue_that_cannot_grow_is_not_taken_for_a_full_one(faults):
    """Its blocks are among the few large allocations, so each of them gets its turn to fail."""
    program = exact.build("burn.c", "-static")
    options = ["-g", "--capture=perf"]
    for env, fault in faults("FAIL_ALLOCATION"):
        large_only = {**env, "FAULT_MIN_BYTES": str(256 * 1024)}
        result = exact.record(program, 40, options=options, env=large_only, status=None)
        assert_recorded(result, fault, lambda: samples_under("main;alpha") >= 40)


@needs.unwinding.mark
@pytest.mark.parametrize("program", ["native", "python", "java"])
def test_a_wait_is_right_or_explained(faults, capture, program):
    (needs.bpf_waits if capture == "bpf" else needs.ptrace).require()
    if program == "java":
        needs.x86_64.require()
        command, function = java.command(None, flags=["-XX:+UseSerialGC"]), "sample.Scenes.main"
    elif program == "python":
        script = "def listen(): print(flush=True); input()\nlisten()"
        command, function = [sys.executable, "-IS", "-c", script], "py::listen"
    else:
        command, function = [build("waits.c", "-static"), "input", 0], "wait_on_input"

    with Background(*command) as target:
        if program == "java":
            java.perform(target, "nothing")
        else:
            target.stdout.readline()
        options = "--wall", "--pid", target.pid, "--duration", 0.3
        for env, fault in faults("FAIL_ALLOCATION", SLOW_TRIALS):
            result = record(options=options, sampling=(), env=env, status=None)
            assert_recorded(result, fault, lambda: samples_under(function) > 0)


def test_a_fault_in_the_parser_costs_only_names(faults, monkeypatch):
    """The helper gets no environment from the collector, so a script gives it one."""
    program = exact.build("burn.c", "-static")
    monkeypatch.setenv("HOTBIN_PARSER", str(Path("parser").absolute()))

    for env, fault in faults("FAIL_ALLOCATION"):
        settings = " ".join(f"{name}={env[name]}" for name in env.keys() - os.environ.keys())
        Path("parser").write_text(f"#!/bin/sh\n{settings} exec {BUILD}/hotbin-parse\n")
        Path("parser").chmod(0o755)
        result = exact.record(program, 40, options=["-g"], status=None)
        assert_recorded(result, fault, lambda: samples_under("main;alpha") >= 40)


def test_the_kernels_events_are_all_counted_or_refused(faults):
    require_sampling("kernel")
    events = "syscalls:sys_e*_write,software/config=2,name=faults/"
    for env, fault in faults("FAIL_ALLOCATION"):
        result = after(TRACEFS, "count", "-b", "-e", events, *WRITES, env=env, status=None)
        if succeeded(result, fault):
            rows = rf"\n{WRITE},500,100.00\nsyscalls:sys_exit_write,500,100.00\nfaults,\d+,100.00\n"
            assert re.fullmatch(rows, result.stdout), fault


@pytest.mark.parametrize("kind", KINDS)
def test_every_rotated_session_is_delivered_or_named(faults, kind):
    """The first call of the command fails, so that its session is offered again."""
    hook = "mkdir tried 2>/dev/null && exit 1; echo >>delivered"
    options = "--rotate=0.1", "--on-rotate", hook
    for env, fault in faults(kind, SLOW_TRIALS):
        run("rm", "-rf", "hotbin_data", "tried")
        Path("delivered").write_text("")
        result = record("sleep", 0.25, options=options, env=env, status=None)
        if succeeded(result, fault):
            told = Path("delivered").read_text() + "".join(
                re.findall(r"has not delivered \S+", result.stderr)
            )
            names = [path.name for path in Path("hotbin_data").glob("*Z")]
            assert len(names) > 1 and all(name in told for name in names), fault


@pytest.mark.parametrize("command", ["browse", "top"])
def test_the_screen_is_shown_or_refused(faults, command):
    """Its keys open the callers, the tree and the help, and then quit."""
    program = build("burn.c", "-static")
    record(program, 30, options=["-g"])
    arguments = ["--capture=perf", program, 5000] if command == "top" else []

    for env, fault in faults("FAIL_ALLOCATION", SLOW_TRIALS if arguments else TRIALS):
        variables = {**env, "TERM": "xterm", "TMPDIR": os.getcwd()}
        with Terminal(command, *arguments, **variables) as terminal:
            while not re.search("alpha|memory", terminal.text) and terminal.read():
                pass
            with contextlib.suppress(OSError):  # It may have ended.
                terminal.type("ct?q" * 4)
            status = terminal.finish()
        text = terminal.text
        assert text.count(ENTER_SCREEN) == text.count(LEAVE_SCREEN), fault
        assert "alpha" in text or (fault and "memory" in text), (fault, text)
        assert status == 0 or (fault and 0 < status < 128 and "memory" in text), (
            fault,
            text,
        )
        assert sorted(os.listdir()) == ["burn", "hotbin_data"], fault
