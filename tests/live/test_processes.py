# SPDX-License-Identifier: GPL-3.0-or-later
"""Threads and children are followed, and a process's names last exactly as long as it does."""

import os

import pytest
from harness import addresses, exact, needs, record, report

pytestmark = pytest.mark.threaded


def twins():
    """Two programs that have differently named functions at one address."""
    first = exact.build("tasks.c", "-no-pie", "-DHOT=first", name="a")
    second = exact.build("tasks.c", "-no-pie", "-DHOT=other", name="b")
    assert addresses(first)["first"] == addresses(second)["other"]
    return first, second


def test_children_that_never_exec_are_named():
    program = exact.build("tasks.c")
    children = {int(pid) for pid in exact.record(program, "fork", 20, 200).stdout.split()}
    assert len(children) == 200

    profile = report(by="pid,image,symbol")
    assert profile.values("pid", image=program, symbol="alpha") == children
    profile.assert_faults_by("pid", dict.fromkeys(children, 20), symbol="alpha")


def test_every_thread_is_sampled():
    exact.record(exact.build("tasks.c"), "threads", 30, 4)

    profile = report(by="pid,tid,symbol")
    threads = profile.values("tid", symbol="alpha")
    assert len(threads) == 4 and len(profile.values("pid", symbol="alpha")) == 1
    profile.assert_faults_by("tid", dict.fromkeys(threads, 30), symbol="alpha")


@pytest.mark.parametrize("scene", ["exec", "exec-in-thread", "reuse-pid"])
def test_no_name_crosses_to_the_next_program_with_that_pid(scene):
    if scene == "reuse-pid":
        needs.chosen_pids.require()
    first, second = twins()
    exact.record(first, scene, 50, second, "threads", 100, 1)

    profile = report(by="pid,application,image,symbol")
    assert profile.values("pid", symbol="first") == profile.values("pid", symbol="other")
    profile.assert_faults_by("symbol", {"first": 50, "other": 100})
    for key in "application", "image":
        assert profile.values(key, symbol="first") == {first}
        assert profile.values(key, symbol="other") == {second}


@pytest.mark.parametrize("scene", ["rename", "rename-in-thread"])
def test_a_rename_changes_only_the_name(scene):
    program = exact.build("tasks.c")
    exact.record(program, scene, 50, "renamed")

    profile = report(by="comm,application,image,symbol")
    profile.assert_faults_by(
        "symbol", {"alpha": 50, "beta": 50}, application=program, image=program
    )
    assert profile.values("comm", symbol="alpha") == {"tasks"}
    assert profile.values("comm", symbol="beta") == {"renamed"}


def test_worker_that_outlives_the_main_thread_is_named():
    program = exact.build("tasks.c")
    exact.record(program, "main-exits", 100)
    report().assert_faults(100, image=program, symbol="alpha")


def test_a_real_pipeline_is_followed():
    script = "seq 200000 | sort -r | gzip -9 >/dev/null"
    record("sh", "-c", script)

    profile = report(by="application,image")
    applications = {os.path.basename(path) for path in profile.values("application")}
    assert {"sort", "gzip"} <= applications
