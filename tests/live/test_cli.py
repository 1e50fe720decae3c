# SPDX-License-Identifier: GPL-3.0-or-later
"""The hotbin program itself: help, mistakes, and finding the programs that do the work."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import needs, run
from harness.places import HOTBIN


def put_stand_in(path, script='echo "${0##*/}" "$@"'):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def configured():
    return needs.configured_directories()


def test_help_and_version_go_to_stdout():
    for word in "--help", "-h", "help":
        result = run(HOTBIN, word)
        assert result.stderr == ""
        assert "\n  record " in result.stdout
    assert run(HOTBIN, "--version").stdout.startswith("hotbin ")


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "Usage: hotbin COMMAND"),
        (["recrod"], "did you mean 'record'"),
        (["help", "lsit"], "did you mean 'list'"),
        (["--verison"], "did you mean '--version'"),
        (["\033[2Jzzzzzz"], "unknown command '\\x1b[2Jzzzzzz'"),
    ],
)
def test_wrong_usage(words, message):
    result = run(HOTBIN, *words, status=2)
    assert result.stdout == ""
    assert message in result.stderr


def test_each_command_reaches_its_program(scratch):
    shutil.copy(HOTBIN, scratch)
    put_stand_in(scratch / "hotbin-collect")
    put_stand_in(scratch / "hotbin-report")
    assert run("./hotbin", "record", "a", "--help").stdout == "hotbin-collect record a --help\n"
    assert run("./hotbin", "report", "-l").stdout == "hotbin-report report -l\n"
    assert run("./hotbin", "help", "list").stdout == "hotbin-collect list --help\n"


def test_a_moved_installation_works_through_a_link(scratch, configured):
    bindir, programs = (scratch / "new home" / path.relative_to("/") for path in configured)
    put_stand_in(programs / "hotbin-collect")
    bindir.mkdir(parents=True, exist_ok=True)
    Path("link").symlink_to(shutil.copy(HOTBIN, bindir))
    assert run("./link", "list").stdout == "hotbin-collect list\n"


def test_a_missing_program_is_named(scratch):
    needs.not_installed.require()
    shutil.copy(HOTBIN, scratch)
    result = run("./hotbin", "record", "true", status=125)
    assert "cannot find hotbin-collect" in result.stderr
    assert "hotbin-report" in run("./hotbin", "report", status=1).stderr


def test_environment_signals_and_descriptors_pass_through(scratch):
    def disturb():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.close(0)

    shutil.copy(HOTBIN, scratch)
    script = "env; ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"
    put_stand_in(scratch / "hotbin-collect", script)
    direct = run("./hotbin-collect", preexec_fn=disturb).stdout
    assert "SigIgn" in direct
    assert run("./hotbin", "record", preexec_fn=disturb).stdout == direct
