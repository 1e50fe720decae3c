# SPDX-License-Identifier: GPL-3.0-or-later
"""Processes by name, user and parent, in recordings and in reports."""

import json
import os
import pwd
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    exact,
    hotbin,
    needs,
    ordinary_user,
    report,
    require_tools,
)
from harness.attaching import Background, puppet, wait_until
from harness.needs import NOBODY
from harness.places import HOTBIN


def unique(name):
    """Tests run side by side, and must attach only to their own processes."""
    return f"{name}{os.getpid()}"


def named_puppet(name):
    process = Background(build("puppet.c", name=name))
    process.stdout.readline()
    return process


def test_short_processes_are_charged_to_the_script_that_starts_them():
    script = Path("nightly.sh").absolute()
    loop = f"for i in 1 2 3; do {exact.build('burn.c')} 20 0; done"
    script.write_text(f"#!/bin/sh\necho $$\n{loop}\nsleep 1  # for its user to be looked up\n")
    script.chmod(0o755)
    pid = int(exact.record(script).stdout)

    profile = report(by="parent,symbol")
    profile.assert_faults(60, calls=3, parent_pid=pid, parent_comm="nightly.sh", symbol="alpha")
    assert report(by="user").values("user") == {pwd.getpwuid(os.geteuid()).pw_name}


@needs.root.mark
def test_a_change_of_user_is_seen():
    require_tools("setpriv")
    with exact.start_recording("setpriv", f"--reuid={NOBODY}", build("puppet.c")) as collector:
        collector.stdout.readline()
        print("faults 100", file=collector.stdin, flush=True)
        collector.stdout.readline()
        wait_until(lambda: "touch" in hotbin("report", "-l", status=None).stdout)
        collector.communicate()
    for user in pwd.getpwuid(NOBODY).pw_name, NOBODY:
        report(f"user:{user}", whole=False).assert_faults(100, symbol="touch")


def test_record_attaches_by_name():
    name = unique("web")
    with named_puppet(f"{name}a") as a, named_puppet(f"{name}b") as b, puppet() as other:
        with exact.watching("--comm", f"{name}?", "--user", os.geteuid()) as collector:
            for process in a, b, other:
                process.order("faults", 50)
            a.finish()
            b.finish()
            collector.finish()
    profile = report(by="pid,parent,symbol")
    assert profile.values("pid") == {a.pid, b.pid}
    profile.assert_faults(100, calls=2, symbol="touch", parent_pid=os.getpid())


def test_count_attaches_by_a_name_that_the_kernel_cut():
    name = unique("x") + "-with-a-long-name"
    needs.sampling["user"].require()
    command = [HOTBIN, "count", "-V", "--json", "-e", "page-faults", "--comm", name]
    with named_puppet(name) as target, Background(*command) as counter:
        while "ounting" not in counter.stderr.readline():
            assert counter.poll() is None
        target.order("faults", 500)
        target.finish()
        output = counter.communicate()[0]
    assert 500 <= json.loads(output)["counts"][0]["count"] < 600


@needs.root.mark
def test_matches_that_may_not_be_traced_are_the_cause_of_failure():
    user = ordinary_user()
    user.require_sampling()
    name = unique("root")
    with named_puppet(name):
        for command in "record", "count":
            result = user.run(command, "-e", "page-faults", "--comm", name, status=1)
            assert "CAP_PERFMON" in result.stderr
            assert "ended" not in result.stderr and "exited" not in result.stderr


@pytest.mark.parametrize("command", ["record", "count"])
def test_names_that_cannot_work_are_refused(command):
    assert_refused(hotbin(command, "--comm", "no such*", status=1), "no running process matches")
    assert_refused(hotbin(command, "--user", "no such", status=2), "there is no user 'no such'")
    with named_puppet(unique("mine")):
        result = hotbin(command, "--comm", unique("mine"), "--user", os.geteuid() + 1, status=1)
        assert_refused(result, "no running process matches")
    for other in ["true"], ["-s"], ["-p", 1]:
        assert_refused(hotbin(command, "--comm", "x", *other, status=2), "cannot be used with")


def test_perfs_options_get_a_pointer():
    assert (
        "perf's -a, for the whole system, is -s" in exact.record("sleep", 0, options=["-a"]).stderr
    )
    assert_refused(hotbin("record", "-ag", status=2), "perf's -a")
    assert_refused(hotbin("record", "-o", "perf.data", "true", status=2), "-d DIR")
