# SPDX-License-Identifier: GPL-3.0-or-later
"""Java frames from a JVM that has no agent and no frame pointers, against its own stack traces."""

import contextlib
import re
import shutil
import signal
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from harness import build, java, needs, ordinary_user, record, report, require_sampling
from harness import hotbin, require_tools, run, runtimes
from harness.attaching import watching
from harness.driver import NOBODY
from harness.places import HOTBIN
from harness.processes import TIMEOUT
from harness.stacks import TRUNCATED, Stacks

pytestmark = [needs.x86_64.mark, needs.unwinding.mark]

each_jdk = pytest.mark.parametrize("tools", runtimes.jdks())

RATE = ("-e", "cpu-clock", "-F", 2000)
SPIN = "sample.Scenes.apartSpin"
SCENES = ["inlined", "mixed", "lambda", "native", "deoptimized"]


@contextlib.contextmanager
def recording(*options, sampling=RATE):
    """Records running processes for as long as the block lasts."""
    require_sampling()
    with watching(*options, sampling=sampling) as collector:
        yield collector
        collector.said = collector.finish(signal.SIGINT)


def assert_traces(samples, traces):
    """Each stack that reaches the spinning method is one that Java printed, and each is seen."""
    stacks = Counter()
    for sample in samples:
        spinning = [at for at, frame in enumerate(sample.java) if frame.startswith(f"{SPIN}:")]
        if spinning and sample.is_whole:
            stacks[tuple(sample.java[spinning[0] + 1 :])] += 1
    expected = {scene: tuple(trace[1:]) for scene, trace in traces.items()}
    assert set(stacks) == set(expected.values())
    assert all(stacks[trace] >= 50 for trace in expected.values()), stacks


def assert_families_stay_apart(samples):
    """Every call that a stack shows within the two families is one that the program makes."""
    callers = {
        "apartLeaf": {"applyAsLong", "interpretedMiddle"},
        "interpretedMiddle": {"applyAsLong"},
        "applyAsLong": {"apartTurn"},
    }
    seen = Counter()
    for sample in samples:
        frames = [
            re.match(r"sample\.Scenes\$(Left|Right)\.(\w+)|", frame).groups()
            for frame in sample.java
        ]
        for (family, method), caller in zip(frames, frames[1:]):
            if method in callers:
                assert caller[0] == family and caller[1] in callers[method], sample
                seen[family, method] += 1
    assert len(seen) == 2 * len(callers) and min(seen.values()) >= 5, seen


def assert_nearly_all_whole(samples):
    in_java = [sample for sample in samples if sample.java]
    assert sum(sample.is_whole for sample in in_java) >= 0.98 * len(in_java)


def assert_a_virtual_thread_has_the_frames_on_its_stack(jvm):
    with recording("-g", "--pid", jvm.pid):
        java.perform(jvm, "virtual")

    descend = r";sample\.Scenes\.apartDescend\(int\)"
    spin = r";[^;]*spinFor[^;]*;[^;]*apartSpin\(long\)"
    carrier = ".*start_thread;.*ForkJoinWorkerThread.run.*Continuation.run[^;]*"
    in_heap = r"\[frames in the heap\]"
    Stacks().assert_all(
        f".*{spin}",
        f"{carrier};[^;]*Continuation.enterSpecial.*({descend}){{201}}{spin}",
        f"{carrier};{in_heap}({descend})+;[^;]*apartResumed[^;]*{spin}",
    )
    assert "in place of some callers" in run(HOTBIN, "report", "--tree").stderr


@each_jdk
def test_a_running_jvm_has_the_stacks_that_it_prints(tools):
    with java.running(java.command(tools)) as jvm:
        with recording("-g", "--trace", "--pid", jvm.pid) as collector:
            printed = java.perform(jvm, *SCENES, "alternate")
        assert "Java" not in collector.said
        samples = java.samples()
        if java.version(tools) >= 21:
            shutil.rmtree("hotbin_data")
            assert_a_virtual_thread_has_the_frames_on_its_stack(jvm)

    assert list(java.traces(printed)) == SCENES
    assert_traces(samples, java.traces(printed))
    assert_families_stay_apart(samples)
    assert_nearly_all_whole(samples)

    # A method has no frame during the last few instructions of the interpreter's return.
    assert sum("Interpreter" in sample.functions for sample in samples) < 0.05 * len(samples)


@each_jdk
def test_replaced_code_never_lends_its_name(tools):
    """The second half is read long after the code and the classes of its samples were freed."""
    flags = ["-XX:+UseSerialGC", "-Xmx16m", "-XX:TieredStopAtLevel=1"]
    with java.running(java.command(tools, flags=flags)) as jvm:
        with recording(
            "-g", "--trace", "--capture=perf", "--stack-size=8192", "--pid", jvm.pid
        ) as collector:
            printed = java.perform(jvm, "churn")
            collector.send_signal(signal.SIGSTOP)
            printed += java.perform(jvm, "churn")
            collector.send_signal(signal.SIGCONT)
            printed += java.perform(jvm, "linger", "guest")

    rows = (line.split() for line in printed.splitlines())
    lives = {name: (int(began) / 1e9, int(ended) / 1e9) for _, name, began, ended in rows}
    named = Counter()
    for sample in java.samples():
        for guest in re.findall(r"(Guest\d+)\.applyAsLong", " ".join(sample.java)):
            assert lives[guest][0] - 1e-5 <= sample.time <= lives[guest][1], sample
            named[guest] += 1
    assert named[max(lives)] >= 5
    assert "may have replaced this generated code" in run(HOTBIN, "report").stderr


@pytest.mark.parametrize(
    "tools", [jdk for jdk in runtimes.jdks() if jdk.id in ("system", "jdk8", "jdk25")]
)
def test_a_redefined_method_never_lends_its_name(tools):
    """JDK 8 has only a flag for redefinitions, and the others have a count."""
    with zipfile.ZipFile("agent.jar", "w") as jar:
        manifest = "Premain-Class: sample.Scenes\nCan-Redefine-Classes: true\n"
        jar.writestr("META-INF/MANIFEST.MF", manifest)
    with java.running(java.command(tools, flags=["-Xint", "-javaagent:agent.jar"])) as jvm:
        with recording("-g", "--trace", "--pid", jvm.pid):
            java.perform(jvm, "redefine", "linger", "redefined")

    pattern = r"Redefined\.interpreted(\w):\d+ sample\.Scenes\.interpretedRedefine:(\d+)"
    stacks = " | ".join(" ".join(sample.java) for sample in java.samples())
    calls = {(method, str(java.line_of(f"calls {method}"))) for method in "ABC"}
    assert set(re.findall(pattern, stacks)) == calls
    assert "with Interpreter in place of a method" in run(HOTBIN, "report").stderr


def test_lines_are_not_borrowed_and_children_are_not_taken_for_jvms():
    with java.running(java.command(None)) as jvm:
        java.perform(jvm, "lineless")
        with recording("-g", "--pid", jvm.pid) as collector:
            java.perform(jvm, "lineless", "spawn")
    assert "JVM" not in collector.said

    profile = report(by="symbol,line")
    leaf = profile.select(symbol="sample.Scenes.apartLineless(long)")
    own = java.line_of("the loop with no line")
    lines = {None, *(f"sample/Scenes.java:{own + offset}" for offset in (-1, 0, 1))}
    assert leaf and {row["line"] for row in leaf} <= lines
    assert not [line for line in profile.values("line") if line and line.endswith(".java:0")]


@each_jdk
def test_sleeping_threads_have_their_java_frames(tools):
    """They fell asleep before the recording, so only snapshots show them."""
    with java.running(java.command(tools)) as jvm:
        traces = java.traces(java.perform(jvm, "waiters"))
        record(options=["--wall", "--trace", "--pid", jvm.pid, "--duration", 0.3], sampling=())

    stacks = {tuple(sample.java) for sample in java.samples() if sample.is_whole}
    assert len(traces) == 3 and stacks >= set(map(tuple, traces.values()))
    assert re.search(r" sample\.Scenes\S+ > java\.lang\.Thread\.sleep", hotbin("report").stdout)


def test_the_owner_reads_a_command_with_perfs_copy():
    user = ordinary_user()
    # Only so many samples can wait for libjvm to be parsed, which is slow under a sanitizer.
    command = java.command(None, "linger", "linger", "linger", "mixed", "native")
    options = ["-g", "--trace", "--capture=perf"]
    with user.start_recording(*command, options=options, sampling=RATE) as collector:
        printed = java.perform(collector, "inlined", "linger")
        collector.communicate("", TIMEOUT)

    samples = java.samples(user)
    assert_traces(samples, java.traces(printed))
    assert_nearly_all_whole(samples)


def test_system_wide_reads_another_users_jvm_in_a_container():
    require_tools("unshare", "setpriv")
    needs.root_namespaces.require()
    needs.system_wide.require()
    nobody = f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--pdeathsig=keep"
    container = "unshare", "-mpf", "--mount-proc", "--kill-child", "setpriv", *nobody
    with java.running([*container, *java.command(None)]) as outer:
        pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        with recording("-g", "--trace", "--system-wide", sampling=("-e", "cpu-clock", "-F", 1000)):
            printed = java.perform(outer, "mixed")

    samples = [sample for sample in java.samples() if sample.pid == pid]
    assert_traces(samples, java.traces(printed))


@pytest.mark.parametrize("flags", [[], ["-XX:+DebugNonSafepoints"]], ids=["default", "all-lines"])
def test_a_flat_recording_has_names_and_only_lines_that_are_known(flags):
    command = java.command(None, flags=["-XX:+UnlockDiagnosticVMOptions", *flags])
    with java.running(command) as jvm, recording("--pid", jvm.pid):
        java.perform(jvm, "inlined")

    rows = report(by="image,symbol,line").select(image="[jit]", symbol=f"{SPIN}(long)")
    loop = f"sample/Scenes.java:{java.line_of('the spinning loop')}"
    total = sum(row["samples"] for row in rows)
    in_loop = sum(row["samples"] for row in rows if row["line"] == loop)
    assert total >= 100
    assert in_loop > 0.9 * total if flags else in_loop < 0.5 * total


def test_eight_jvms_with_different_code_caches_each_have_their_own_names():
    def start(number):
        flags = [f"-XX:ReservedCodeCacheSize={32 + 48 * number}m", f"-Dguests={200 + number}"]
        return java.running(java.command(None, flags=["-XX:TieredStopAtLevel=1", *flags]))

    with contextlib.ExitStack() as stack:
        jvms = [stack.enter_context(start(number)) for number in range(8)]
        with recording("-g", "--pid", ",".join(str(jvm.pid) for jvm in jvms)):
            for jvm in jvms:
                print("guest", file=jvm.stdin, flush=True)
            for jvm in jvms:
                java.perform(jvm, "nothing")

    profile = report(by="pid,image,symbol")
    for number, jvm in enumerate(jvms):
        name = f"sample.Scenes$Guest{200 + number}.applyAsLong(long)"
        assert profile.values("pid", symbol=name) == {jvm.pid}
    assert profile.samples(image="[anon]") <= 0.01 * profile.samples(image="[jit]")
    assert profile.totals["truncated_stacks"] <= 0.02 * profile.totals["samples"]


@pytest.mark.parametrize("options", [[], ["--jit"]], ids=["no-agent", "agent"])
def test_unreadable_memory_is_explained_and_leaves_the_agent_working(options):
    needs.seccomp.require()
    if options:
        needs.jvm_agent.require()
    denied = build("deny.c"), "process_vm_readv", HOTBIN
    command = java.command(None, "linger", "linger", "linger", "mixed")
    said = run(*denied, "record", "-g", *RATE, *options, "--", *command, input="").stderr
    assert said.count("cannot read the Java frames of a JVM") == 1
    assert "this user may not read its memory" in said

    stacks = Stacks()
    assert stacks.matching(".*start_thread;.*JNI_CreateJavaVM.*")
    if options:
        chain = ".*start_thread;.*;Interpreter;[^;]*apartWide[^;]*;[^;]*apartSpin[^;]*"
        assert sum(stacks.matching(chain).values()) >= 50
    else:
        stacks.assert_callers(r"[^;]*\[anon\][^;]*", TRUNCATED)
