# SPDX-License-Identifier: GPL-3.0-or-later
"""Without root, hotbin does all that the kernel allows, and explains each refusal."""

import signal

import pytest
from harness import assert_refused, build, needs, ordinary_user, require_sampling, run
from harness.attaching import PARANOIA, puppet, watching
from harness.places import HOTBIN


@pytest.mark.parametrize("options", [[], ["-g"]], ids=["flat", "stacks"])
def test_two_collectors_at_once_with_little_locked_memory(options):
    user = ordinary_user()
    limited = {"user": user, "under": ("prlimit", "--memlock=65536")}
    slowly = ("-e", "cpu-clock", "-F", 500)
    with (
        puppet(user) as target,
        watching("-p", target.pid, *options, directory="a", sampling=slowly, **limited) as first,
        watching("-p", target.pid, *options, directory="b", sampling=slowly, **limited) as second,
    ):
        target.order("alpha", 200)
        messages = [collector.finish(signal.SIGINT) for collector in (first, second)]

    for directory, said in zip("ab", messages, strict=True):
        profile = user.report("--session-dir", directory)
        assert profile.samples(symbol="alpha") > 50
        assert bool(profile.totals["stacks"]) == bool(options)
        if PARANOIA >= 2:
            for text in said, user.run("report", "--session-dir", directory).stderr:
                assert "sysctl kernel.perf_event_paranoid=1" in text


def test_the_refusal_of_the_whole_system_names_the_setting():
    needs.some_paranoia.require()
    user = ordinary_user()
    user.require_sampling()
    assert_refused(
        user.run("record", "--system-wide", status=1),
        f"kernel.perf_event_paranoid is {PARANOIA}",
        "CAP_PERFMON",
        "sysctl kernel.perf_event_paranoid=0",
    )


def test_the_refusal_of_another_users_process_names_the_capability():
    needs.root.require()
    with puppet() as target:
        refusal = ordinary_user().run("record", "--pid", target.pid, status=1)
    assert_refused(refusal, str(target.pid), "CAP_PERFMON", "sudo")


def test_a_child_that_may_not_be_traced_is_left_out_with_a_note():
    user = ordinary_user()
    with puppet(user) as target:
        target.order("fork")
        target.order("hide")
        said = user.run("record", "--pid", target.pid, "--duration=0.01").stderr
    assert "some processes are not recorded" in said


@pytest.mark.parametrize("target, status", [("true", 125), ("--system-wide", 1)])
def test_a_seccomp_filter_is_named(target, status):
    require_sampling()
    needs.seccomp.require()
    refusal = run(build("deny.c"), "perf_event_open", HOTBIN, "record", target, status=status)
    assert_refused(refusal, "seccomp filter", "perf_event_open", "--cap-add")
