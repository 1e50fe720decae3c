# SPDX-License-Identifier: GPL-3.0-or-later
"""The recorded command cannot tell that hotbin is there, and neither can its caller."""

import os
import resource
import signal
from pathlib import Path

import pytest
from harness import assert_refused, build, exact, record, report, run


@pytest.mark.parametrize(
    "ending, status",
    [("exit 42", 42), ("kill -SEGV $$", 128 + 11), ("kill -KILL $$", 128 + 9)],
)
def test_the_commands_status_is_passed_on_and_its_profile_kept(ending, status):
    exact.record(exact.build("burn.c"), 40, 0, "sh", "-c", f"ulimit -c 0; {ending}", status=status)
    report().assert_faults(40, symbol="alpha")


@pytest.mark.threaded
def test_ctrl_c_ends_the_command_and_keeps_the_profile():
    with exact.start_recording(
        exact.build("burn.c"), 40, 0, "sh", "-c", "echo ready; exec cat"
    ) as collector:
        assert collector.stdout.readline() == "ready\n"
        os.killpg(collector.pid, signal.SIGINT)
        assert collector.wait(30) == 128 + signal.SIGINT
    report().assert_faults(40, symbol="alpha")


@pytest.mark.threaded
def test_a_command_that_survives_ctrl_c_is_still_recorded():
    script = f"trap '' INT; echo ready; read line; {exact.build('burn.c')} 40; exit 7"
    with exact.start_recording("sh", "-c", script) as collector:
        assert collector.stdout.readline() == "ready\n"
        os.killpg(collector.pid, signal.SIGINT)
        collector.communicate("go\n", 30)
        assert collector.returncode == 7
    report().assert_faults(40, symbol="alpha")


@pytest.mark.parametrize("command, status", [("./missing", 127), ("missing", 127), ("./text", 126)])
def test_a_command_that_cannot_start_leaves_the_last_session_alone(command, status):
    Path("text").write_text("not a program\n")
    record(build("burn.c"), 10)
    before = Path("hotbin_data/current").read_bytes()

    assert_refused(record(command, status=status), command)
    assert os.listdir("hotbin_data") == ["current"]
    assert Path("hotbin_data/current").read_bytes() == before


def test_a_shell_can_wait_for_its_background_job():
    assert record("sh", "-c", "sleep .1 & wait $! && echo waited").stdout == "waited\n"


def test_streams_pass_through_and_the_summary_is_short():
    result = record("sh", "-c", "cat; echo complaint >&2", input="one\ntwo\n")
    assert result.stdout == "one\ntwo\n"

    before, _, summary = result.stderr.partition("complaint\n")
    assert "sample" not in before
    assert "sample" in summary and "hotbin report" in summary
    assert len(summary.splitlines()) <= 5


def unusual_start():
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGUSR1, signal.SIGTERM})
    for ignored in signal.SIGINT, signal.SIGPIPE, signal.SIGCHLD, signal.SIGHUP:
        signal.signal(ignored, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))
    os.umask(0o027)
    os.dup2(1, 9)
    os.close(0)


@pytest.mark.parametrize("start", [None, unusual_start], ids=["usual", "unusual"])
def test_the_command_inherits_exactly_what_it_would_without_hotbin(start):
    command = (build("inherited.c"), "-e", "--help", "two words", "")
    options = {"preexec_fn": start, "close_fds": False}
    alone = run(*command, **options).stdout
    if start:
        assert f"blocked {signal.SIGTERM:d}\n" in alone and "descriptor 9 " in alone

    assert record(*command, **options).stdout.splitlines() == alone.splitlines()
