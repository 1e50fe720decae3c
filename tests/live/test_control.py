# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting, pausing, rotating and ending a recording."""

import json
import os
import pty
import re
import select
import signal
import time
from pathlib import Path

import pytest
from harness import assert_refused, build, build_library, hotbin, report
from harness.attaching import FAULTS, puppet, wait_until, watching
from harness.processes import TIMEOUT


def faults(*arguments, **options):
    return report(*arguments, **options).samples(symbol="touch")


def series():
    return sorted(Path("hotbin_data").glob("*Z"))


def toggle(collector, answer):
    collector.send_signal(signal.SIGUSR1)
    assert answer in collector.stderr.readline()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_in_a_whole_session_and_spares_the_target(name):
    with puppet() as target:
        with watching("--pid", target.pid, sampling=FAULTS) as collector:
            target.order("faults", 50)
            assert "0 lost" in collector.finish(signal.Signals[name])
        target.finish()
    assert faults() == 50


def test_a_terminal_that_hangs_up_leaves_a_whole_session():
    screen, terminal = pty.openpty()
    with puppet() as target:
        with watching("--pid", target.pid, sampling=FAULTS, stderr=terminal) as collector:
            target.order("faults", 50)
            os.close(terminal)
            os.close(screen)
            collector.finish(signal.SIGHUP)
    assert faults() == 50


def test_duration_ends_the_recording_and_not_the_target():
    with puppet() as target:
        began = time.monotonic()
        hotbin("record", "--pid", target.pid, "--delay=0.1", "--duration=0.2")
        assert time.monotonic() - began >= 0.3
        target.finish()
    assert report().complete


def test_a_command_runs_on_after_the_duration():
    with watching("--duration=0.05", build("puppet.c"), sampling=FAULTS) as collector:
        collector.stdout.readline()
        assert any("the command runs on" in line for line in collector.stderr)
        collector.order("faults", 50)
        collector.finish()
    assert faults() == 0


def test_delay_leaves_out_the_start_but_not_its_mappings():
    library = build_library()
    with watching("--delay=0.7", build("puppet.c")) as collector:
        collector.stdout.readline()
        collector.order("load", library)
        collector.order("beta", 20)
        time.sleep(0.8)
        collector.order("run", 60)
        collector.finish()
    profile = report()
    assert not profile.select(symbol="beta")
    profile.assert_burned(60, image=library, symbol="alpha")


@pytest.mark.parametrize("attaches", [True, False], ids=["pid", "command"])
def test_nothing_is_sampled_during_a_pause(attaches):
    with puppet() as target:
        whom = ["--pid", target.pid] if attaches else ["./puppet"]
        with watching(*whom, sampling=FAULTS) as collector:
            if not attaches:
                target = collector
                target.stdout.readline()
            target.order("faults", 1)
            toggle(collector, "paused")
            target.order("faults", 10)
            target.order("fork")
            target.order("faults", 100)
            toggle(collector, "resumed")
            target.order("faults", 1000)
            collector.finish(signal.SIGINT if attaches else None)
    assert faults() == 1001


def test_a_switch_reaches_a_process_that_keeps_starting_threads():
    with puppet() as target, watching("--pid", target.pid, sampling=FAULTS) as collector:
        target.order("churn")
        for answer, count in [("paused", 1000), ("resumed", 10)] * 2:
            toggle(collector, answer)
            time.sleep(0.4)
            target.order("faults", count)
        collector.finish(signal.SIGINT)
    assert faults() == 20


def test_resuming_cuts_a_delay_short():
    with puppet() as target, watching("-p", target.pid, "--delay=600", sampling=FAULTS) as hot:
        target.order("faults", 1)
        toggle(hot, "resumed")
        target.order("faults", 10)
        hot.finish(signal.SIGINT)
    assert faults() == 10


@pytest.mark.parametrize("options", [[], ["-g"]], ids=["flat", "stacks"])
def test_rotation_loses_nothing_and_each_session_stands_alone(options):
    taken = 0
    with puppet() as target:
        with watching("-p", target.pid, "--rotate=0.1", *options, sampling=FAULTS) as collector:
            # Samples wait while their images are parsed, so the first sessions may have none.
            while sum(bool(faults(f"session:{done.name}")) for done in series()[:-1]) < 3:
                enough = len(series()) + 5
                while len(series()) < enough:
                    assert collector.poll() is None
                    target.order("faults", 5)
                    taken += 5
                    time.sleep(0.002)
            collector.finish(signal.SIGTERM)
    sessions = series()
    assert sessions[-1].samefile("hotbin_data/current")
    os.remove("puppet")

    counts = []
    os.mkdir("alone")
    for session in sessions:
        session.rename("alone/current")
        counts.append(faults("--session-dir=alone"))
    assert sum(counts) == taken
    assert sum(map(bool, counts)) >= 3


def test_keep_removes_only_the_oldest_of_the_series():
    seen = set()
    with puppet() as target:
        with watching("-p", target.pid, "--rotate=0.1", "--keep=2") as collector:
            Path("hotbin_data/baseline").write_text("mine")
            wait_until(lambda: seen.update(series()) or len(seen) >= 4)
            collector.finish(signal.SIGTERM)
    assert series() == sorted(seen | set(series()))[-2:]
    assert Path("hotbin_data/baseline").read_text() == "mine"
    for session in series():
        assert report(f"session:{session.name}").complete


def test_a_session_can_be_reported_while_it_is_recorded():
    def state():
        document = json.loads(hotbin("report", "--format=json").stdout)
        return document["live"], document["complete"]

    with puppet() as target, watching("--pid", target.pid, sampling=FAULTS) as collector:
        assert state() == (True, False)
        target.order("faults", 50)
        wait_until(lambda: time.sleep(0.1) or faults(whole=False) == 50)
        target.order("faults", 50)
        assert "\r" not in collector.finish(signal.SIGINT)
    assert state() == (False, True)
    assert faults() == 100


def test_a_terminal_shows_one_line_of_status():
    screen, terminal = pty.openpty()
    shown = ""

    def await_text(pattern):
        nonlocal shown
        deadline = time.monotonic() + TIMEOUT
        while not re.search(pattern, shown):
            assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0], shown
            shown += os.read(screen, 4096).decode()

    with puppet() as target, watching("--pid", target.pid, stderr=terminal) as collector:
        target.order("alpha", 20)
        await_text(r"\rhotbin: recording 0:00:\d\d, [1-9]\d* samples, 0 lost")
        assert "\n" not in shown
        collector.send_signal(signal.SIGUSR1)
        await_text(r"\rhotbin: paused 0:00:\d\d")
        collector.finish(signal.SIGINT)
        notes = r"(hotbin: (kernel time is not|the target mostly waited|samples cover only).*\n)*"
        await_text(rf"\r +\r{notes}hotbin: \d+ samples, 0 lost")
    os.close(screen)
    os.close(terminal)


BAD_OPTIONS = {
    **{f"--pid={text}": "--pid" for text in ("", "0", "-1", "12x", "1;2", "4294967297")},
    **{f"-s --duration={text}": "--duration" for text in ("", "0", "-1", "nan", "inf", "1e30")},
    "--wall -e cpu-clock true": "--events",
    "--wall --filter=libc true": "--filter",
    "--wall -C 0 true": "--cpu-list",
    "--wall --raw=perf.data true": "--raw",
    "--wall -l true": "--lazy-conversion",
    "--capture=ebpf true": "--capture",
    "-s --delay=-1": "--delay",
    "-s --rotate=0": "--rotate",
    "-s --rotate=1 --keep=0": "--keep",
    "-s --keep=2": "needs --rotate",
    "-s --rotate=1 --append": "--append",
    "--cpu-list=": "--cpu-list",
    "--cpu-list=1-0": "--cpu-list",
    "--cpu-list=8000": "CPU 8000 is not online",
    "--pid=4194304 true": "cannot be used with",
    "--pid=4194304 -s": "cannot be used with",
    "--filter= true": "IMAGE",
    "--filter=:main true": "IMAGE",
    "--filter=libc: true": "IMAGE",
}


@pytest.mark.parametrize("options", BAD_OPTIONS)
def test_bad_values_are_refused(options):
    assert_refused(hotbin("record", *options.split(), status=2), BAD_OPTIONS[options])
    assert not Path("hotbin_data").exists()
