# SPDX-License-Identifier: GPL-3.0-or-later
"""What is particular to BPF capture. The tests of stacks run under it as well."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    bpf,
    build,
    exact,
    hotbin,
    needs,
    ordinary_user,
    record,
    report,
    require_tools,
    run,
)
from harness.attaching import FAULTS, puppet, wait_until, watching
from harness.places import HOTBIN
from harness.stacks import MAIN, THREAD, TRUNCATED, Stacks

pytestmark = needs.bpf_capture.mark

BPF = "--capture=bpf"
SAMPLES = 40


def record_large(where, frames, frame_bytes, pages="touched", samples=SAMPLES, options=()):
    """Only the faults in `touch` are kept, but the others take room in the ring too."""
    flags = f"-DFRAME_BYTES={frame_bytes}", "-fomit-frame-pointer", "-fno-stack-clash-protection"
    program = build("large_stacks.c", *flags)
    exact.record(program, where, frames, pages, samples, options=[BPF, *options])
    return Stacks("--no-inline").matching("(.*;)?touch")


@pytest.mark.parametrize(
    "where, entry", [("main", MAIN), ("thread", THREAD)], ids=["main", "thread"]
)
@pytest.mark.parametrize(
    "frames, frame_bytes, pages",
    [(1, 150_000, "touched"), (300, 1000, "touched"), (1, 1_500_000, "untouched")],
)
def test_large_stacks_are_whole_from_the_first_sample(where, entry, frames, frame_bytes, pages):
    samples = SAMPLES if pages == "touched" else 5
    ((stack, count),) = record_large(where, frames, frame_bytes, pages, samples).items()
    assert re.fullmatch(f"{entry};worker(;fixed_frame){{{frames}}};take_samples;touch", stack)
    assert count == samples


def test_a_stack_past_the_limit_is_truncated_and_says_so():
    ((stack, count),) = record_large("main", 1, 3_000_000, "untouched", samples=5).items()
    assert re.fullmatch(f"{TRUNCATED};fixed_frame;take_samples;touch", stack) and count == 5
    assert "--capture=bpf" not in hotbin("report", "--tree").stderr


def test_sha512_is_whole():
    """Its assembly code keeps the frame's address below the stack pointer."""
    require_tools("openssl")
    Path("zeroes").write_bytes(bytes(40 << 20))
    record("openssl", "dgst", "-sha512", "zeroes", options=[BPF])
    lines = hotbin("export", "--format=folded", "image:*libcrypto*").stdout.splitlines()
    counts = [("[truncated]" in line, int(line.split()[-1])) for line in lines]
    total = sum(count for _, count in counts)
    assert total > 50 and sum(count for is_cut, count in counts if is_cut) <= 0.01 * total


def capture_of(*options, user=None, sampling=FAULTS):
    """What -V says, after a check that the session says the same."""
    recorder = user.record if user else record
    said = re.search(
        "capture: (bpf|perf).*",
        recorder("true", options=["-Vg", *options], sampling=sampling).stderr,
    )
    assert json.loads(hotbin("report", "--format=json").stdout)["capture"] == said[1]
    return said[0]


def test_it_is_the_default_where_it_is_allowed():
    assert capture_of().startswith("capture: bpf")
    assert capture_of("--capture=perf") == "capture: perf"
    assert capture_of("--raw=perf.data").startswith("capture: perf, because --raw")


def test_an_ordinary_user_gets_perfs_copy_unless_bpf_is_demanded():
    needs.root.require()
    user = ordinary_user()
    assert capture_of(user=user) == "capture: perf, because this user may not load BPF programs"
    assert "BPF" not in user.record("true", options=["-g"]).stderr
    assert_refused(user.record("true", options=[BPF], status=125), BPF, "may not load", "CAP_BPF")


def test_tracepoints_keep_perfs_copy():
    needs.tracefs.require()
    event = "sched:sched_switch:period=1"
    script = f'mount -t debugfs none /sys/kernel/debug; exec "$@" -e {event} sleep 0.01'
    command = "unshare", "--mount", "sh", "-ec", script, "sh", HOTBIN, "record"
    assert "capture: perf, because" in run(*command, "-Vg").stderr
    assert report().totals["stacks"] > 0
    assert_refused(run(*command, BPF, status=2), BPF, "tracepoint")


def test_each_event_keeps_its_samples_and_period():
    needs.sampling["kernel"].require()
    events = "page-faults:1:0:0:1,minor-faults:5:0:0:1,context-switches:period=1"
    program = build("large_stacks.c")
    record(program, "thread", 1, "touched", SAMPLES, options=[BPF], sampling=["-e", events])
    rows = report(by="event,symbol").select(symbol="touch")
    found = {row["event"].split(":")[0]: (row["samples"], row["period"]) for row in rows}
    assert found["page-faults"] == (SAMPLES, SAMPLES)
    assert (
        found["minor-faults"][1]
        == 5 * found["minor-faults"][0]
        == pytest.approx(SAMPLES, abs=5 * os.cpu_count())
    )
    switches = hotbin("export", "--format=folded", "event:context-switches*").stdout
    assert sum(map(int, re.findall(r"take_samples;usleep;.* (\d+)$", switches, re.M))) >= SAMPLES


def test_a_bystander_is_not_sampled():
    with puppet() as target, puppet() as bystander:
        with watching(BPF, "--pid", target.pid, sampling=FAULTS) as collector:
            target.order("faults", 30)
            bystander.order("faults", 50)
            collector.finish(signal.SIGINT)
    assert report(by="pid").values("pid") == {target.pid}


@pytest.mark.parametrize("inner", [(), ("unshare", "--pid", "--fork")], ids=["same", "nested"])
@pytest.mark.parametrize("wall", [False, True], ids=["events", "wall"])
def test_ids_are_those_of_the_collectors_pid_namespace(inner, wall):
    needs.root_namespaces.require()
    if wall:
        needs.bpf_waits.require()
    script = f"grep NSpid /proc/self/status >/dev/null; exec {build('waits.c')} mutex 40 nothing 20"
    outer = "unshare", "--pid", "--fork", "--mount-proc", HOTBIN, "record", BPF
    run(*outer, *["--wall"] * wall, "--", *inner, "sh", "-c", script)
    profile = report(by="pid,tid,comm,symbol")
    (pid,) = profile.values("pid", symbol="spin_for")
    assert 1 < pid < 100 and profile.values("comm", pid=pid, symbol="spin_for") == {"waits"}
    assert not wall or profile.values("pid", comm="holder") == {pid}


def test_a_full_ring_costs_stacks_and_then_samples_and_both_are_counted():
    needs.lost_counts.require()
    faults = 60_000
    steps = f"cpu first stop faults {faults} continue".split()
    said = exact.record(build("overflow.c"), *steps, options=[BPF]).stderr
    totals = report().totals
    assert totals["lost"] > 0 and totals["truncated_stacks"] > 0
    assert faults <= totals["samples"] + totals["lost"] <= faults + 300
    assert f"{totals['lost']} lost" in said
    assert "fell behind" in hotbin("report", "--tree").stderr


@pytest.mark.parametrize("mode", ["-g", "--wall"])
def test_nothing_stays_loaded_after_a_kill(mode):
    needs.root.require()
    if mode == "--wall":
        needs.bpf_waits.require()

    def loaded(objects):
        return [each for each in objects if bpf.exists(*each)]

    with puppet() as target, watching(BPF, mode, "--pid", target.pid, sampling=()) as collector:
        objects = bpf.objects(collector.pid)
        assert len(loaded(objects)) == len(objects) >= 3
        collector.kill()
        collector.wait()
        wait_until(lambda: not loaded(objects))
        target.order("faults", 1)
