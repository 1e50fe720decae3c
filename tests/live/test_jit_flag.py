# SPDX-License-Identifier: GPL-3.0-or-later
"""record --jit: runtimes name their code, nothing is left behind, and no bystander is harmed."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import build, needs, record, report, require_sampling, require_tools, run
from harness import start_recording
from harness.driver import NOBODY, SAMPLING, Hotbin
from harness.places import BUILD, HOTBIN

JIT = ("--jit",)
AGENT = "libhotbin-jvmti.so"
HOT_JS = "function hot() { let s = 0; for (let i = 0; i < 1e8; i++) s += i % 7; return s }"
SAY_PID = "console.log(process.pid)"
AS_NOBODY = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
KEEP_CAPABILITIES = "--securebits=+no_setuid_fixup"


def named(word):
    return sum(row["samples"] for row in report().select(image="[jit]") if word in row["symbol"])


def files():
    return sorted(set(os.listdir()) - {"hotbin_data"})


def perf_map(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def require_namespaces():
    require_tools("unshare", "setpriv")
    needs.root_namespaces.require()


@pytest.fixture
def java():
    require_tools("java", "javac")
    needs.jvm_agent.require()
    run("javac", "-d", ".", Path(__file__).parents[1] / "programs" / "Spinner.java")
    Path("Spinner.class").chmod(0o644)


@contextlib.contextmanager
def spinning(*options, before=()):
    """A JVM that must live through the block, and print nothing."""
    command = [*before, "java", *options, "Spinner", "60000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as jvm:
        try:
            assert jvm.stdout.readline() == "ready\n"
            yield jvm
            assert jvm.poll() is None
        finally:
            # unshare ignores SIGTERM.
            jvm.send_signal(signal.SIGKILL if before else signal.SIGTERM)
        assert jvm.stdout.read() == ""


def blind():
    """Goes before hotbin, which then cannot read a JVM, so that any name is the agent's."""
    needs.seccomp.require()
    require_sampling()
    return build("deny.c"), "process_vm_readv"


def attach(pid, seconds=1):
    return run(*blind(), HOTBIN, "record", *SAMPLING, *JIT, "--pid", pid, "--duration", seconds)


def test_own_settings_are_kept():
    own = {
        "JAVA_TOOL_OPTIONS": "-Da=b",
        "NODE_OPTIONS": "--no-warnings",
        "DOTNET_PerfMapEnabled": "3",
        "JITDUMPDIR": "/mine",
    }
    lines = record("env", options=JIT, env={"PATH": os.environ["PATH"], **own}).stdout
    seen = dict(line.split("=", 1) for line in lines.splitlines())
    assert all(seen[name].split()[-1] == value for name, value in own.items())
    assert len(seen) == len(lines.splitlines()) and seen["PATH"] == os.environ["PATH"]
    assert "DOTNET_PerfMapJitDumpPath" not in seen
    assert not Path(seen["HOTBIN_JIT_DIR"]).parent.exists()


def test_dotnet_is_asked_for_a_jitdump_of_single_stubs():
    script = "echo $DOTNET_PerfMapEnabled $DOTNET_PerfMapStubGranularity"
    script += '; test -d "$DOTNET_PerfMapJitDumpPath"'
    assert record("sh", "-c", script, options=JIT).stdout == "2 2\n"


def test_removal_follows_no_link():
    Path("precious").write_text("")
    script = 'cd "$JITDUMPDIR" && mkdir -p a/b && ln -s "$0" a/b/link && pwd'
    directory = record("sh", "-c", script, Path.cwd(), options=JIT).stdout.strip()
    assert not Path(directory).parent.exists()
    assert files() == ["precious"]


def test_node_is_named_and_leaves_nothing():
    require_tools("node")
    os.mkdir("sub")
    worker = "process.chdir('sub'); new (require('worker_threads').Worker)('1', {eval: true})"
    pid = record("node", "-e", f"{HOT_JS}; hot(); {SAY_PID}; {worker}", options=JIT).stdout
    assert named("hot") > 100
    assert (files(), os.listdir("sub")) == (["sub"], [])
    assert not perf_map(pid).exists()


@pytest.mark.parametrize("fate", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_node_is_named(fate):
    require_tools("node")
    script = f"{HOT_JS}; hot(); hot(); {SAY_PID}; for (;;) hot()"
    with start_recording("node", "-e", script, options=JIT) as collector:
        pid = collector.stdout.readline()
        os.kill(int(pid), fate)
        assert collector.wait() == 128 + fate
    assert named("hot") > 100
    assert files() == []
    assert not perf_map(pid).exists()


def test_files_of_unsampled_node_go_during_the_recording():
    require_tools("node")
    command = ("sh", "-c", f"node -e '{SAY_PID}'; read line")
    with start_recording(*command, options=(*JIT, "--delay", 600)) as collector:
        pid = collector.stdout.readline()
        deadline = time.monotonic() + 20
        while files() or perf_map(pid).exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert collector.poll() is None
        collector.communicate("\n")


def test_files_that_node_was_asked_for_stay():
    require_tools("node")
    pid = int(record("node", "--perf-prof", "-e", SAY_PID, options=JIT).stdout)
    log, dump = files()
    assert log.endswith(f"-{pid}-v8.log") and dump == f"jit-{pid}.dump"
    assert not perf_map(pid).exists()


def test_older_file_stays():
    require_tools("node")
    Path("old").write_text("")
    time.sleep(0.05)
    record("sh", "-c", "mv old isolate-0x1-$$-v8.log; exec node -e 1", options=JIT)
    (kept,) = files()
    assert kept.startswith("isolate-0x1-")


def test_python_is_not_told_to_use_trampolines():
    """They take C stack at each call, and so make working programs raise RecursionError."""
    assert "PYTHON" not in record("env", options=JIT, env={"PATH": os.environ["PATH"]}).stdout


def test_java_with_spaces_in_paths(java):
    place = Path("it's here").resolve()
    place.mkdir()
    place.chmod(0o755)
    for name in "hotbin", "hotbin-collect", "hotbin-parse", AGENT:
        shutil.copy(BUILD / name, place)
    command = (*blind(), place / "hotbin", "record", *SAMPLING, *JIT, "java", "Spinner", 500)
    run(*command, env={**os.environ, "TMPDIR": str(place)})
    assert named("Spinner") > 100
    assert len(os.listdir(place)) == 4


def test_java_child_of_another_user(java):
    require_namespaces()
    run(*blind(), HOTBIN, "record", *SAMPLING, *JIT, "--", *AS_NOBODY, "java", "Spinner", 500)
    assert named("Spinner") > 100


def test_a_jdk_is_suggested_only_when_the_agent_is_absent():
    for name in "hotbin", "hotbin-collect", "hotbin-parse":
        shutil.copy(BUILD / name, name)
    copy = Hotbin(Path("hotbin").absolute())
    said = copy.record("true", options=JIT).stderr
    assert "JVMs will get no agent" in said and "JDK" in said

    os.mkdir(AGENT)
    said = copy.record("true", options=JIT).stderr
    assert "Is a directory" in said and "JDK" not in said


@pytest.mark.parametrize(
    "tmpdir, reason",
    [
        ("", "TMPDIR is not set"),
        ("/mnt/absent", "TMPDIR names no accessible directory"),
        ("/mnt/a,b", "TMPDIR has a comma"),
        ("/mnt/private", "TMPDIR is closed to other users"),
        ("/tmp", "choose another"),
    ],
)
def test_advice_on_tmpdir_says_why_it_was_not_used(tmpdir, reason):
    require_namespaces()
    script = """
        mount -t tmpfs none /mnt; mkdir /mnt/a,b /mnt/bin; mkdir -m 700 /mnt/private
        cp hotbin hotbin-collect hotbin-parse /mnt/bin; cd /mnt
        mount -t tmpfs -o ro none /tmp
        bin/hotbin record --jit true || TMPDIR=/mnt bin/hotbin record --jit echo cured
    """
    environment = {**os.environ, "TMPDIR": tmpdir}
    result = run("unshare", "-m", "sh", "-ec", script, cwd=BUILD, env=environment)
    assert "Read-only file system" in result.stderr and reason in result.stderr
    assert result.stdout == "cured\n"


@pytest.mark.threaded
@pytest.mark.parametrize("options", [(), ("-Xrs",)])
def test_attach_twice(java, options):
    with spinning(*options) as jvm:
        for _ in range(2):
            attach(jvm.pid)
            assert named("Spinner") > 100
            assert ".dump" not in Path(f"/proc/{jvm.pid}/maps").read_text()
        assert not Path(f"/tmp/.attach_pid{jvm.pid}").exists()
    Path(f"/tmp/.java_pid{jvm.pid}").unlink(missing_ok=True)


@pytest.mark.parametrize(
    "option, reason, seconds",
    [
        ("-XX:+DisableAttachMechanism", "DisableAttachMechanism", 1),
        ("-XX:-UsePerfData", "StartAttachListener", 4),
    ],
)
def test_unready_jvm_is_not_signalled(java, option, reason, seconds):
    with spinning(option) as jvm:
        assert reason in attach(jvm.pid, seconds).stderr


@pytest.fixture
def foreign_jvm(java):
    """The pid of another user's JVM, which has a /tmp of its own."""
    require_namespaces()
    script = 'mount -t tmpfs none /tmp && cp Spinner.class /tmp && cd /tmp && exec "$@"'
    unshare = ("unshare", "-mpf", "--mount-proc", "--kill-child", "sh", "-c", script, "sh")
    with spinning(before=(*unshare, *AS_NOBODY, "--pdeathsig=keep")) as outer:
        yield int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())


def files_in_tmp(pid):
    return set(os.listdir(f"/proc/{pid}/root/tmp")) - {"Spinner.class", "hsperfdata_nobody"}


@pytest.mark.threaded
def test_attach_in_a_container_of_another_user(foreign_jvm):
    for _ in range(2):
        attach(foreign_jvm)
        assert named("Spinner") > 100
    assert files_in_tmp(foreign_jvm) == {".java_pid1"}


def assert_not_attached(pid, under, reason):
    """The JVM must also print nothing, which shows that it got no signal. See spinning()."""
    said = run(*under, HOTBIN, "record", *SAMPLING, *JIT, "--pid", pid, "--duration", 0.5).stderr
    assert f"cannot load the JVM agent: {reason}" in said
    assert files_in_tmp(pid) == set()


def test_no_attach_unless_every_privilege_is_dropped(foreign_jvm):
    needs.seccomp.require()
    for call in "setgroups", "setresgid", "setresuid", "capset":
        reason = f"cannot switch to user {NOBODY} and group {NOBODY}: {call}: "
        assert_not_attached(foreign_jvm, (build("deny.c"), call), reason)


def test_no_group_or_capability_of_root_is_used_in_a_foreign_tmp(foreign_jvm):
    tmp = Path(f"/proc/{foreign_jvm}/root/tmp")
    tmp.chmod(0o775)
    reason = "cannot create its /tmp/.attach_pid1: Permission denied"
    for group, option in (0, "--clear-groups"), (7, "--groups=7"), (7, KEEP_CAPABILITIES):
        os.chown(tmp, 0, group)
        assert_not_attached(foreign_jvm, ("setpriv", option), reason)


def test_system_wide_finds_old_and_new_jvms(java):
    """In a pid namespace, where the only JVMs are this test's."""
    require_namespaces()
    script = """
        java -XX:+UseSerialGC Spinner 60000 > old & old=$!
        until [ -s old ]; do sleep 0.05; done
        "$@" & collector=$!
        until [ -e hotbin_data/current ]; do sleep 0.05; done
        java Spinner 1500 > new
        kill $collector; wait $collector && kill $old; wait
    """
    command = (*blind(), HOTBIN, "record", *SAMPLING, *JIT, "--system-wide")
    run("unshare", "-mpf", "--mount-proc", "--kill-child", "sh", "-c", script, "sh", *command)
    rows = report(by="pid,image,symbol", whole=False).select(image="[jit]")
    assert len({row["pid"] for row in rows if "Spinner" in row["symbol"]}) == 2
    assert Path("old").read_text() == Path("new").read_text() == "ready\n"
