# SPDX-License-Identifier: GPL-3.0-or-later
"""--pid, --system-wide and --cpu-list: whom a recording covers."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import assert_refused, build, exact, hotbin, needs, record, report, run
from harness.attaching import FAULTS, Background, puppet, wait_until, watching
from harness.driver import SAMPLING
from harness.places import HOTBIN


def faults_by_thread(**options):
    rows = report(by="tid,symbol", **options).select(symbol="touch")
    return {row["tid"]: row["samples"] for row in rows}


@pytest.mark.parametrize("first_order, rounds", [("alpha", 100), ("retire", 10)])
def test_attaching_amid_short_threads_sees_everyone_once(first_order, rounds):
    with puppet() as target:
        target.order(first_order)
        target.order("churn")
        for _ in range(rounds):
            with watching("--pid", target.pid, sampling=FAULTS) as collector:
                threads = [target.order(kind, 20) for kind in ("faults", "thread", "child")]
                collector.finish(signal.SIGINT)
            assert faults_by_thread() == dict.fromkeys(threads, 20)
            shutil.rmtree("hotbin_data")


@contextlib.contextmanager
def attaching_slowly(target, sampling, *order_meanwhile):
    needs.no_sanitizer.require()
    env = {**os.environ, "LD_PRELOAD": build("slow_attach.c", "-shared", "-fPIC")}
    with Background(HOTBIN, "record", *sampling, "--pid", target.pid, env=env) as collector:
        assert os.WIFSTOPPED(os.waitpid(collector.pid, os.WUNTRACED)[1])
        target.order(*order_meanwhile)
        collector.send_signal(signal.SIGCONT)
        wait_until(Path("hotbin_data/current").exists)
        yield collector


def test_rings_that_overflow_during_the_attach_cost_nothing():
    needs.lost_counts.require()
    with puppet() as target, attaching_slowly(target, (*FAULTS, "-g"), "faults", 2000) as collector:
        thread = target.order("faults", 3)
        collector.finish(signal.SIGINT)
    assert faults_by_thread() == {thread: 3}
    assert report().totals["lost"] == 0


def test_time_spent_during_the_attach_is_no_gap():
    with puppet() as target, attaching_slowly(target, SAMPLING, "alpha", 100) as collector:
        assert "cover only" not in collector.finish(signal.SIGINT)


@pytest.mark.parametrize("form", ["-p {0},{1}", "-p {0} -p {1}", "-p {0},{1},{0}"])
def test_several_processes_are_followed_and_no_other(form):
    with puppet() as first, puppet() as second, puppet() as bystander:
        with watching(*form.format(first.pid, second.pid).split(), sampling=FAULTS) as collector:
            bystander.order("faults", 10)
            first.order("faults", 20)
            first.finish()
            time.sleep(0.15)
            second.order("faults", 30)
            second.finish()
            collector.finish()
    assert faults_by_thread() == {first.pid: 20, second.pid: 30}


def test_descendants_and_libraries_that_were_there_before():
    library = exact.build_library()
    with puppet() as target:
        target.order("fork")
        grandchild = target.order("fork")
        target.order("load", library)
        with exact.watching("--pid", target.pid) as collector:
            target.order("run", 60)
            target.finish()
            collector.finish()
    report(by="pid,image,symbol").assert_faults(60, pid=grandchild, image=library, symbol="alpha")


def test_the_recording_lasts_as_long_as_the_last_descendant():
    with puppet() as target, watching("--pid", target.pid, sampling=FAULTS) as collector:
        heir = target.order("daemon")
        time.sleep(0.25)
        target.order("faults", 20)
        target.finish()
        collector.finish()
    assert faults_by_thread() == {heir: 20}


def test_a_soft_descriptor_limit_is_raised_and_a_hard_one_explained():
    needs.many_descriptors.require()
    with puppet() as target:
        target.order("sleepers", 600)
        attach = (HOTBIN, "record", *FAULTS, "--pid", target.pid, "--duration=0.01")
        refusal = run("prlimit", "--nofile=256", *attach, status=1)
        assert_refused(refusal, "601 threads", "RLIMIT_NOFILE", "is 256")

        needed = int(re.search(r"--nofile=(\d+)", refusal.stderr)[1])
        limits = ("prlimit", f"--nofile=256:{needed}")
        with watching("--pid", target.pid, sampling=FAULTS, under=limits) as collector:
            target.order("faults", 20)
            collector.finish(signal.SIGINT)
    assert faults_by_thread() == {target.pid: 20}


def test_a_process_that_has_ended_is_refused():
    with puppet() as target:
        target.kill()
        wait_until(lambda: "zombie" in Path(f"/proc/{target.pid}/status").read_text())
        assert_refused(hotbin("record", "-p", target.pid, status=1), f"{target.pid} has ended")
    assert_refused(hotbin("record", "-p", target.pid, status=1), f"no process {target.pid}")
    assert not Path("hotbin_data").exists()


@pytest.mark.parametrize("order, has_gap", [("brief 1000", True), ("alpha 200", False)])
def test_time_in_threads_too_short_to_sample_is_reported(order, has_gap):
    slowly = ("-e", "cpu-clock", "-F", 200)
    said = record(build("puppet.c"), input=order, sampling=slowly).stderr
    for text in said, hotbin("report").stderr:
        assert bool(re.search(r"cover only \d+%.*raise -F.*--system-wide", text)) == has_gap


def test_system_wide_names_old_and_new_processes():
    needs.system_wide.require()
    library = exact.build_library()
    exact.build("puppet.c")
    with puppet() as old:
        old.order("load", library)
        with exact.watching("--system-wide") as collector, puppet() as new:
            old.order("run", 60)
            new.order("beta", 60)
            collector.finish(signal.SIGINT)

    profile = report(by="pid,application,image,symbol", whole=False)
    assert profile.complete
    profile.assert_faults(60, pid=old.pid, image=library, symbol="alpha")
    profile.assert_faults(60, pid=new.pid, symbol="beta")
    assert profile.values("application", pid=old.pid) == {os.path.abspath("puppet")}


def test_system_wide_lasts_as_long_as_its_command():
    needs.system_wide.require()
    with puppet() as other, watching("-s", "sh", "-c", "read _; exit 3", sampling=FAULTS) as shell:
        other.order("faults", 20)
        shell.finish(status=3)
    assert faults_by_thread(whole=False)[other.pid] == 20


def idle_seconds():
    """Summed over the CPUs, by the kernel's own accounting."""
    return int(Path("/proc/stat").read_text().split()[4]) / os.sysconf("SC_CLK_TCK")


def test_idle_time_is_counted_apart():
    """Whether any CPU idles is up to the machine's load."""
    needs.system_wide.require()
    with watching("--system-wide") as collector:
        started = idle_seconds()
        time.sleep(0.3)
        idled_meanwhile = idle_seconds() - started
        said = collector.finish(signal.SIGINT)
    profile = report(by="pid,comm", whole=False)
    idle = profile.totals["idle"]
    assert idle or idled_meanwhile < 0.1
    assert profile.samples() == profile.totals["samples"]
    assert (
        not profile.select(pid=0, comm="[other pid namespace]") or not needs.kernel_threads.is_met()
    )
    if idle > 100:
        assert profile.samples(comm="swapper") < idle
    assert (f"{idle} idle" in said) == bool(idle)


def test_kernel_threads_have_their_names():
    needs.system_wide.require()
    needs.kernel_threads.require()

    # They run too briefly for a clock to catch, but each of them gives up the CPU.
    record("sh", "-c", "sleep .2", options=["-s"], sampling=("-e", "context-switches:1"))
    profile = report(by="comm,image", whole=False)
    names = {name for name in profile.values("comm") if re.match("kworker/|rcu_|ksoftirqd/", name)}
    assert names
    for name in names:
        assert profile.values("image", comm=name) == {"[kernel]"}


@pytest.mark.parametrize("attaches", [True, False], ids=["pid", "system"])
def test_only_the_listed_cpus_are_sampled(attaches):
    needs.two_cpus.require()
    if not attaches:
        needs.system_wide.require()
    other, listed, *_ = os.sched_getaffinity(0)
    with puppet() as target:
        whom = ["--pid", target.pid] if attaches else []
        with watching("--cpu-list", listed, *whom, sampling=FAULTS) as collector:
            for cpu, count in (other, 20), (listed, 30):
                os.sched_setaffinity(target.pid, {cpu})
                target.order("faults", count)
            collector.finish(signal.SIGINT)
    assert faults_by_thread(whole=False)[target.pid] == 30
    assert report(by="cpu", whole=False).values("cpu") == {listed}
