# SPDX-License-Identifier: GPL-3.0-or-later
"""Every option of the commands that make sessions or count events: it works, or is refused.

A row gives an option and a function that runs the command with some words and returns what it
observes. Then come the observations without the option and with it. Page faults with a period of 1
keep them exact.
"""

import contextlib
import json
import os
import re
import shlex
import signal
from pathlib import Path

import pytest
from harness import addresses, build, hotbin, needs, report, require_sampling, run
from harness.attaching import FAULTS, Background, puppet, watching
from harness.options import assert_every_option_has_a_row
from harness.places import HOTBIN

TOUCHES = 50
REFUSED = "refused"
SAMPLE = "app 7 [000] 100.000000: 1000000 cpu-clock: 1130 work+0x4 (/x/app)\n"


def touch_command():
    return [build("faults.c"), 0, TOUCHES]


def touches(*arguments):
    return report(*arguments, whole=False).samples(symbol="touch")


def recorded(observe, *command, sampling=FAULTS):
    """`observe` gets the result of `hotbin record`."""

    def attempt(words):
        require_sampling()
        result = hotbin("record", *sampling, *words, *(command or touch_command()), status=None)
        return REFUSED if result.returncode in (2, 125) and result.stderr else observe(result)

    return attempt


def says(pattern, *command):
    """Looks in the output of `command`, or else in that of the command under test."""

    def observe(result):
        result = hotbin(*command, status=None) if command else result
        return bool(re.search(pattern, result.stdout + result.stderr, re.M))

    return observe


def exists(pattern):
    return lambda result: len(list(Path().glob(pattern)))


def appended(words):
    hotbin("record", *FAULTS, *touch_command())
    return recorded(lambda result: touches())(words)


def on_cpu_zero(words):
    needs.two_cpus.require()
    pinned = ("taskset", "-c", max(os.sched_getaffinity(0)), *touch_command())
    return recorded(lambda result: touches(), *pinned)(words)


@contextlib.contextmanager
def bystander():
    """A puppet, and the words that stand for it. Only it has that name, and as root that user."""
    name, uid = f"by{os.getpid()}", 61000 + os.getpid() % 1000
    identity = {"user": uid} if needs.root.is_met() and needs.ordinary_user.is_met() else {}
    require_sampling()
    with Background(build("puppet.c", name=name), **identity) as process:
        process.stdout.readline()
        yield process, {"pid": process.pid, "comm": name, "uid": identity.get("user", os.getuid())}


def record_bystander(words):
    """Returns the samples of a process that is not the command."""
    if "--system-wide" in words:
        needs.system_wide.require()
    with bystander() as (process, names):
        words = [word.format(**names) for word in words]
        is_attached = any(re.match("--(pid|comm)", word) for word in words)
        command = () if is_attached else ("cat",)
        with watching(*words, *command, sampling=FAULTS, directory=f"d{process.pid}") as collector:
            process.order("faults", TOUCHES)
            collector.finish(signal.SIGINT if is_attached else None)
    profile = report(f"--session-dir=d{process.pid}", by="pid,symbol", whole=False)
    return profile.samples(pid=process.pid, symbol="touch")


def record_own_cgroup(words):
    needs.cgroups.require()
    needs.system_wide.require()
    group = needs.own_cgroup() / f"hotbin-options-{os.getpid()}"
    group.mkdir()
    try:
        return recorded(lambda result: touches())([word.format(group=group) for word in words])
    finally:
        group.rmdir()


def ends_by_itself(command):
    """Whether it stops while the process that it watches is still running."""

    def attempt(words):
        with puppet() as process:
            limit = ("timeout", "--foreground", 60 if words else 0.3)
            result = run(*limit, HOTBIN, *command, f"-p{process.pid}", *words, status=None)
        return result.returncode == 0

    return attempt


def converts_at_the_end(words):
    """Whether a perf.data is being written while the command runs, and the samples after it."""
    touch = shlex.join(map(str, touch_command()))
    script = f"{touch}; ls -l /proc/$PPID/fd"
    return recorded(
        lambda result: (says("hotbin_data/.*(raw|perf|#)")(result), touches()), "sh", "-c", script
    )(words)


def rotated(observe):
    return recorded(observe, "sleep", "0.35")


RECORD = [
    (
        "--events=page-faults:1",
        recorded(says("Counted page-faults", "report"), sampling=()),
        False,
        True,
    ),
    (
        "--frequency=77",
        recorded(says("frequency 77$"), sampling=("-V", "-ecpu-clock")),
        False,
        True,
    ),
    ("--frequency=77", recorded(says("--frequency has no effect")), False, True),
    ("--callgraph", recorded(says(r"\bmain$", "report", "--tree")), False, True),
    ("--wall", recorded(says("^Wall-clock", "report"), "sleep", "0.01", sampling=()), False, True),
    ("--wall", recorded(lambda result: touches()), TOUCHES, REFUSED),
    ("--capture=perf", recorded(says("capture: perf$"), sampling=(*FAULTS, "-V")), False, True),
    ("--capture=bpf --raw=perf.data", recorded(lambda result: touches()), TOUCHES, REFUSED),
    ("--unwind=fp", recorded(says(r"up to \d{4,} bytes"), sampling=(*FAULTS, "-Vg")), True, False),
    (
        "--stack-size=1024",
        recorded(says("up to 1024 bytes"), sampling=(*FAULTS, "-V")),
        False,
        True,
    ),
    ("--jit", recorded(says("^JAVA_TOOL_OPTIONS=|^NODE_OPTIONS=.*perf"), "env"), False, True),
    ("--pid={pid}", record_bystander, 0, TOUCHES),
    ("--comm={comm}", record_bystander, 0, TOUCHES),
    ("--user={uid} --comm={comm}", record_bystander, 0, TOUCHES),
    ("--system-wide", record_bystander, 0, TOUCHES),
    ("--cpu-list=0", on_cpu_zero, TOUCHES, 0),
    ("--cgroup={group}", record_own_cgroup, TOUCHES, 0),
    ("--filter=faults:touch", recorded(lambda result: report().samples() == TOUCHES), False, True),
    # test_kernel.py makes a file that passes for the running kernel's.
    ("--vmlinux=faults", recorded(lambda result: touches()), TOUCHES, REFUSED),
    ("--duration=0.05", ends_by_itself(("record", *FAULTS)), False, True),
    ("--delay=50", recorded(lambda result: touches()), TOUCHES, 0),
    ("--rotate=0.1", rotated(lambda result: exists("hotbin_data/2*")(result) > 1), False, True),
    ("--keep=1 --rotate=0.1", rotated(exists("hotbin_data/2*")), 0, 1),
    ("--keep=1", rotated(exists("hotbin_data/current")), 1, REFUSED),
    ("--on-rotate='touch ran' --rotate=0.1", rotated(exists("ran")), 0, 1),
    ("--on-rotate='touch ran'", rotated(exists("ran")), 0, REFUSED),
    ("--raw=perf.data", recorded(says(r"\d+ samples", "import", "perf.data")), False, True),
    ("--lazy-conversion", converts_at_the_end, (False, TOUCHES), (True, TOUCHES)),
    ("--lazy-conversion --jit", recorded(lambda result: touches()), TOUCHES, REFUSED),
    ("--trace", recorded(says(r" touch\+0x", "script")), False, True),
    ("--session-dir=there", recorded(exists("there/current")), 0, 1),
    ("--append", appended, TOUCHES, 2 * TOUCHES),
    ("--separate-thread", recorded(says(r"tid:\d", "report")), False, True),
    ("--separate-cpu", recorded(says(r"cpu:\d", "report")), False, True),
    ("--verbose", recorded(says("rings for each")), False, True),
]


def counted(observe, *given, command=("true",), need=needs.sampling["user"]):
    def attempt(words):
        need.require()
        result = hotbin("count", "-epage-faults", *given, *words, *command, status=None)
        return REFUSED if result.returncode in (2, 125) and result.stderr else observe(result)

    return attempt


def count_bystander(observe, *given):
    """Counts while a process takes its faults, and gives `observe` the counts of the JSON."""

    def attempt(words):
        with bystander() as (process, names):
            words = [word.format(**names) for word in (*given, *words)]
            is_attached = any(re.match("--(pid|process|thread|comm)", word) for word in words)
            if "--system-wide" in words:
                needs.system_wide.require()
            command = (HOTBIN, "count", "-V", "-epage-faults", "--json", "-fout", *words)
            with Background(*command, *(() if is_attached else ("cat",))) as counter:
                next(line for line in counter.stderr if "counting with" in line)
                process.order("faults", 2000)
                counter.finish(signal.SIGINT if is_attached else None)
        return observe(json.loads(Path("out").read_text())["counts"])

    return attempt


def saw_bystander(counts):
    return counts[0]["count"] >= 2000


EVERY_CPU = {"command": (), "need": needs.system_wide}
COUNT = [
    ("--events=task-clock", counted(says("task-clock")), False, True),
    *(
        (option, count_bystander(saw_bystander), False, True)
        for option in (
            "--process-list={pid}",
            "--pid={pid}",
            "--thread-list={pid}",
            "--comm={comm}",
            "--user={uid} --comm={comm}",
            "--system-wide",
        )
    ),
    (
        "--cpu-list=0",
        counted(lambda result: result.stdout.count("page-faults"), "-bsc", need=needs.system_wide),
        os.cpu_count(),
        1,
    ),
    (
        "--separate-thread",
        count_bystander(lambda counts: "tid" in counts[0], "--pid={pid}"),
        False,
        True,
    ),
    ("--separate-thread", counted(says("page-faults")), True, REFUSED),
    (
        "--separate-cpu",
        count_bystander(lambda counts: "cpu" in counts[0], "--system-wide"),
        False,
        True,
    ),
    ("--separate-cpu", counted(says("page-faults")), True, REFUSED),
    (
        "--time-interval=10:3",
        counted(
            lambda result: result.stdout.count("\n"), "--json", "-s", "--duration=0.3", **EVERY_CPU
        ),
        1,
        3,
    ),
    ("--duration=0.05", ends_by_itself(("count", "-epage-faults")), False, True),
    *(
        (option, counted(says(r"^page-faults,\d")), False, True)
        for option in ("--format=brief", "--brief-format")
    ),
    *(
        (option, counted(says(r'^\{"schema"')), False, True)
        for option in ("--format=json", "--json")
    ),
    (
        "--output-file=out",
        counted(lambda result: (bool(result.stdout), exists("out")(result))),
        (True, 0),
        (False, 1),
    ),
    ("--verbose", counted(says("counting with")), False, True),
]


def listed(observe, *given):
    return lambda words: observe(hotbin("list", *given, *words, status=None))


LIST = [
    ("--available", listed(says("^no "), "--pmus"), True, False),
    ("--available", listed(says("^no "), "--pmu=amd64_k7"), True, False),
    ("--pmu=amd64_k7", listed(says("^amd64_k7: "), "cache"), False, True),
    ("--pmu=amd64_k7", listed(says(" perf_raw "), "--pmus"), True, False),
    ("--pmus", listed(says("^here +PMU"), "perf_raw"), False, True),
    ("--verbose", listed(says(":period=N"), "cpu-clock"), False, True),
    ("--verbose", listed(says("--verbose has no effect"), "--pmus"), False, True),
]


def imported(observe):
    def attempt(words):
        program = build("burn.c")
        text = SAMPLE.replace("1130 work+0x4", f"{addresses(program)['alpha']:x} alpha+0x0")
        return observe(hotbin("import", *words, "-", input=text.replace("/x/app", program)))

    return attempt


IMPORT = [
    ("--binary=burn", imported(says(r"burn\.c:\d", "report", "-g")), False, True),
    ("--session-dir=there", imported(exists("there/current")), 0, 1),
]


def merged(observe, *more):
    def attempt(words):
        hotbin("import", "-d", "good", "-", input=SAMPLE)
        Path("bad").write_text("no session")
        return observe(hotbin("merge", *words, "good", *more, status=None))

    return attempt


MERGE = [
    ("--session-dir=there", merged(exists("there/current")), 0, 1),
    ("--skip-bad", merged(exists("hotbin_data/current"), "bad"), 0, 1),
]

TABLES = {"record": RECORD, "count": COUNT, "list": LIST, "import": IMPORT, "merge": MERGE}


@pytest.mark.parametrize(
    "words, attempt, without, given",
    [pytest.param(*row, id=f"{command} {row[0]}") for command in TABLES for row in TABLES[command]],
)
def test_an_option_has_its_effect_or_is_refused(words, attempt, without, given, monkeypatch):
    top = Path.cwd()
    for name, extra, expected in ("without", [], without), ("with", shlex.split(words), given):
        (top / name).mkdir()
        monkeypatch.chdir(top / name)
        assert attempt(extra) == expected, f"{name} the option"


@pytest.mark.parametrize("command", TABLES)
def test_every_option_has_a_row(command):
    assert_every_option_has_a_row(command, [row[0] for row in TABLES[command]])


def test_every_command_has_a_table():
    """test_options_reading.py and test_screen_options.py have those of the other commands."""
    others = {"help", "report", "export", "annotate", "script", "archive", "top", "browse"}
    commands = set(re.findall(r"^  (\w+)  +\S", hotbin("--help").stdout, re.M))
    assert commands == {*TABLES, *others}
