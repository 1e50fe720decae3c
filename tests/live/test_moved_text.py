# SPDX-License-Identifier: GPL-3.0-or-later
"""Text that was copied to other memory keeps its names, and other code there gets none."""

import contextlib
import os
import signal

import pytest
from harness import exact, hotbin, needs, report, require_sampling, require_tools
from harness.attaching import Background
from harness.stacks import MAIN, Stacks

NOT_COMPARED = "took the place of a file's code"


@contextlib.contextmanager
def started(*flags):
    require_sampling()
    needs.ptrace.require()
    with Background(exact.build("moved_text.c", *flags)) as process:
        process.stdout.readline()
        yield process


@contextlib.contextmanager
def recorded(process, *options):
    """The recording ends while the process lives, so its memory can be read at any time."""
    with exact.watching("--pid", process.pid, *options) as collector:
        yield collector
        collector.finish(signal.SIGINT)


@contextlib.contextmanager
def stopped(collector):
    collector.send_signal(signal.SIGSTOP)
    os.waitpid(collector.pid, os.WUNTRACED)
    yield
    collector.send_signal(signal.SIGCONT)


def assert_named(process):
    profile = report()
    profile.assert_faults_by("symbol", {"touch": 50, "neighbour": 30}, image=process.args[0])
    assert not profile.select(image="[anon]")


def assert_only_the_copy_is_named():
    profile = report()
    assert not profile.select(symbol="touch") and not profile.select(symbol="decoy_other")
    profile.assert_faults(50, image="[anon]")
    profile.assert_faults(30, symbol="neighbour")


@pytest.mark.parametrize("method", ["fixed", "writable", "memfd", "file", "mremap"])
def test_moved_while_recording(method):
    with started() as process, recorded(process):
        process.order(method)
        process.order("burn")
    assert_named(process)


@pytest.mark.parametrize(
    "method, flags",
    [
        ("fixed", ()),
        ("memfd", ("-no-pie",)),
        ("file", ()),
        ("mremap", ()),
        ("mremap", ("-Wl,-z,noseparate-code",)),
        ("mremap", ("-fuse-ld=lld",)),
        ("everything", ()),
    ],
)
def test_moved_before_attaching(method, flags):
    if "-fuse-ld=lld" in flags:
        require_tools("ld.lld")
    with started(*flags) as process:
        process.order(method)
        with recorded(process):
            process.order("burn")
    assert_named(process)


@needs.x86_64.mark
def test_stacks_pass_through_moved_text():
    with started() as process:
        process.order("mremap")
        with recorded(process, "-g", "--stack-size=2048"):
            process.order("burn")
    Stacks().assert_callers("touch", f"{MAIN};burn")


@pytest.mark.parametrize("method", ["other", "other-mremap"])
def test_other_code_mapped_while_recording(method):
    with started() as process, recorded(process) as collector:
        with stopped(collector):
            process.order(method)
        process.order("burn")
    assert_only_the_copy_is_named()


def test_other_code_mapped_before_attaching():
    with started() as process:
        process.order("other")
        with recorded(process):
            process.order("burn")
    assert_only_the_copy_is_named()
    assert NOT_COMPARED in hotbin("report", "-l").stderr


def test_a_later_copy_does_not_name_earlier_code():
    with started() as process, recorded(process) as collector, stopped(collector):
        for order in "other", "burn", "fixed":
            process.order(order)
    profile = report()
    assert not profile.select(symbol="touch")
    assert profile.samples(image="[anon]") >= 50


def test_a_process_that_has_ended_proves_nothing():
    with started() as process, exact.watching("--pid", process.pid) as collector:
        with stopped(collector):
            process.order("fixed")
            process.order("burn")
            process.finish()
        collector.finish()
    report().assert_faults(80, image="[anon]")
    assert NOT_COMPARED in hotbin("report", "-l").stderr
