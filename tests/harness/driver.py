# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives the hotbin under test, as the tester or as an ordinary user."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

from . import needs
from .needs import AS_NOBODY, NOBODY
from .places import BUILD, HOTBIN
from .processes import TIMEOUT, run, words
from .profile import Profile

__all__ = ["NOBODY", "RATE", "SAMPLING", "Hotbin", "assert_refused", "ordinary_user"]

# A high rate lets burns be short.
RATE = min(5000, int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text()))
SAMPLING = ("-e", "cpu-clock", "-F", RATE)


class Hotbin:
    # Options for every recording. The fixture `capture` sets them.
    capture = ()

    def __init__(self, program=HOTBIN, **identity):
        self.program = program
        self.identity = identity
        if identity:
            self.capture = ()

    def run(self, *arguments, **options):
        return run(self.program, *arguments, **self.identity, **options)

    def require_sampling(self, code="user"):
        """Skips the test unless the kernel lets this user sample "user" or "kernel" code."""
        __tracebackhide__ = True
        (needs.sampling_as_nobody if self.identity else needs.sampling)[code].require()

    def record(self, *command, options=(), sampling=SAMPLING, **run_options):
        self.require_sampling()
        return self.run("record", *self.capture, *sampling, *options, "--", *command, **run_options)

    @contextlib.contextmanager
    def start_recording(self, *command, options=(), sampling=SAMPLING):
        """Records in the background, as a process group of its own that ends with the block."""
        self.require_sampling()
        with subprocess.Popen(
            words([self.program, "record", *self.capture, *sampling, *options, "--", *command]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **self.identity,
        ) as collector:
            try:
                yield collector
            finally:
                if collector.returncode is None:
                    os.killpg(collector.pid, signal.SIGKILL)
                    collector.wait(TIMEOUT)

    def report(self, *arguments, by="image,symbol", whole=True):
        """Reads a report, and checks what must hold of every one.

        Pass whole=False where the report is a selection, or the recording has gaps on purpose.
        """
        profile = Profile(self.run("report", "--format=json", f"--by={by}", *arguments).stdout)
        assert not [row for row in profile.rows if "decoy" in (row.get("symbol") or "")]
        if whole:
            assert profile.complete
            assert profile.samples() == profile.totals["samples"]
            assert profile.totals["unmapped"] == 0
        return profile


def ordinary_user():
    """A Hotbin with no privileges. It is a copy, as the build may be out of that user's reach."""
    if os.geteuid() != 0:
        return Hotbin()
    needs.ordinary_user.require()

    copy = Path.cwd().parent / "bin"
    copy.mkdir(exist_ok=True)
    copy.chmod(0o755)
    for name in "hotbin", "hotbin-collect", "hotbin-parse", "hotbin-report":
        shutil.copyfile(BUILD / name, copy / name)
        (copy / name).chmod(0o755)
    return Hotbin(copy / "hotbin", **AS_NOBODY)


def with_collector_script(text):
    """Copies hotbin into the working directory, where this script stands in for its collector."""
    for name in "hotbin", "hotbin-report":
        shutil.copy(HOTBIN.with_name(name), name)
    Path("hotbin-collect").write_text(text)
    Path("hotbin-collect").chmod(0o755)


def assert_refused(result, *phrases):
    """The command printed no result, and its message contains all of the phrases."""
    assert result.stdout == ""
    for phrase in phrases:
        assert phrase in result.stderr
