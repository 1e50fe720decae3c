# SPDX-License-Identifier: GPL-3.0-or-later
"""A collector that is stopped, killed or out of space."""

import os
import resource
import signal
import time
from pathlib import Path

from harness import build, build_library, hotbin, report, require_sampling
from harness.attaching import FAULTS, puppet, wait_until, watching
from harness.terminal import Terminal


def samples_accounted_for():
    """In the session so far."""
    totals = report(whole=False).totals
    return totals["samples"] + totals["lost"]


def test_what_a_stopped_collector_loses_is_counted_and_later_code_is_named():
    library = build_library()
    many = 300_000
    sampling = ("-e", "page-faults:1:0:0:1,cpu-clock")
    with puppet() as target, watching("--pid", target.pid, sampling=sampling) as collector:
        os.sched_setaffinity(target.pid, {min(os.sched_getaffinity(0))})
        collector.send_signal(signal.SIGSTOP)
        os.waitpid(collector.pid, os.WUNTRACED)
        target.order("faults", many)
        target.order("flood", 50_000)
        target.order("load", library)
        collector.send_signal(signal.SIGCONT)
        # Until the collector has caught up and read /proc again, no code has a name.
        wait_until(lambda: samples_accounted_for() >= many)
        target.order("run", 300)
        said = collector.finish(signal.SIGINT)

    # Only the faults of loading the library come after mapping records were lost.
    profile = report(by="event,image,symbol", whole=False)
    assert profile.complete and profile.totals["unmapped"] < 1000
    lost = profile.totals["lost"]
    assert lost and profile.totals["lost_records"]
    assert many <= profile.samples(symbol="touch") + lost <= 1.1 * many
    assert f"{lost} lost" in said and "lost" in hotbin("report").stderr
    assert profile.samples(image=library, symbol="alpha") > 50


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def test_a_killed_collector_leaves_its_samples_and_the_command_and_nothing_else():
    with watching(build("puppet.c"), sampling=FAULTS) as collector:
        command = int(collector.stdout.readline())
        collector.order("faults", 50)
        time.sleep(2)
        lists = Path(f"/proc/{collector.pid}/task").glob("*/children")
        others = {int(pid) for path in lists for pid in path.read_text().split()} - {command}
        assert [Path(f"/proc/{pid}/comm").read_text() for pid in others] in ([], ["hotbin-parse\n"])
        collector.kill()
        collector.wait()
        wait_until(lambda: all(map(has_ended, others)))
        assert collector.order("faults", 1) == command
        collector.finish(status=-signal.SIGKILL)

    profile = report(whole=False)
    assert not profile.complete and profile.samples(symbol="touch") == 50
    assert "incomplete" in hotbin("report").stderr
    hotbin("record", "true")


def test_a_failed_write_keeps_what_was_written_and_the_command():
    with watching(build("puppet.c"), sampling=FAULTS) as collector:
        collector.stdout.readline()
        collector.order("faults", 50)
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(symbol="touch") == 50)
        room = Path("hotbin_data/current").stat().st_size + 10
        resource.prlimit(collector.pid, resource.RLIMIT_FSIZE, (room, room))
        collector.order("thread", 50)
        assert "File too large" in collector.stderr.readline()
        assert any("the command runs on" in line for line in collector.stderr)
        collector.order("faults", 1)
        collector.finish(status=125)

    profile = report(whole=False)
    assert not profile.complete and profile.samples(symbol="touch") == 50
    assert "incomplete" in hotbin("report").stderr


def test_top_gives_the_cause_of_a_failure_while_its_command_runs_on():
    require_sampling()
    script = "echo $PPID >collector; while sleep 0.1; do :; done"
    with Terminal("top", *FAULTS, "sh", "-c", script, TMPDIR=os.getcwd()) as terminal:
        terminal.expect("q quit")
        wait_until(lambda: Path("collector").exists() and Path("collector").read_text())
        resource.prlimit(int(Path("collector").read_text()), resource.RLIMIT_FSIZE, (1, 1))
        terminal.expect("large")  # of "File too large", which may be broken over two lines
        terminal.type("qq")
        assert terminal.finish() == 0
