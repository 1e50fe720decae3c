# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing events and rates."""

import re

import pytest
from harness import build, exact, hotbin, ordinary_user, record, report, require_sampling
from harness.attaching import FAULTS

DD = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=10")


def test_the_default_event_works_with_or_without_a_pmu():
    said = record(build("burn.c"), 100, 200, sampling=()).stderr
    profile = report(by="event,symbol")
    profile.assert_shares({"alpha": 1, "beta": 2}, tolerance=0.15)

    (event,) = profile.values("event")
    assert event in ("cycles", "cpu-clock")
    assert ("cpu-clock" in said) == (event == "cpu-clock")


@pytest.mark.parametrize(
    "sampling",
    [
        ("-e", "cpu-clock", "-F", 2000),
        ("-e", "cpu-clock:freq=2000"),
        ("-e", "cpu-clock:period=500000"),
        ("-e", "CPU-Clock:U:Period=500000"),
        ("-e", "perf::PERF_COUNT_SW_CPU_CLOCK:period=500000"),
        ("--events=cpu-clock:500000",),
        ("--events=CPU-CLOCK:500000:0:0:1",),
    ],
    ids=lambda sampling: " ".join(map(str, sampling)),
)
def test_every_way_to_ask_for_one_rate(sampling):
    record(build("burn.c"), 50, sampling=sampling)
    profile = report()
    profile.assert_burned(50, symbol="alpha")
    assert profile.period() == 500000 * profile.samples()


@pytest.mark.parametrize(
    "event, kernel, user",
    [
        ("cpu-clock:u:period=200000", False, True),
        ("cpu-clock:k:period=200000", True, False),
        ("cpu-clock:200000:0:0:1", False, True),
        ("cpu-clock:200000:0:1:0", True, False),
        ("cpu-clock:200000:0:1:1", True, True),
    ],
)
def test_user_and_kernel_code_can_each_be_left_out(event, kernel, user):
    require_sampling("kernel")
    record(build("burn.c"), 20, 0, *DD, sampling=("-e", event))
    profile = report()
    assert bool(profile.samples(image="[kernel]")) == kernel
    assert bool(profile.samples(symbol="alpha")) == user


@pytest.mark.threaded
def test_two_events_are_kept_apart():
    events = "cpu-clock:period=200000,page-faults:period=1"
    record(build("faults.c"), 60, 1000, sampling=("-e", events))

    profile = report(by="event,symbol")
    assert profile.values("event") == {"cpu-clock", "page-faults"}
    profile.assert_burned(60, event="cpu-clock", symbol="alpha")
    assert profile.period(event="page-faults", symbol="touch") == 1000
    assert profile.samples(event="page-faults", symbol="alpha") <= 1


def test_percentages_are_shares_of_the_period_not_of_the_samples():
    program = build("burn.c")
    record(program, 20, sampling=("-e", "cpu-clock:period=100000"))
    record(program, 0, 180, sampling=("-e", "cpu-clock:period=9000000"), options=["--append"])

    profile = report()
    assert profile.samples(symbol="alpha") > 3 * profile.samples(symbol="beta")
    profile.assert_shares({"alpha": 1, "beta": 9})
    shown = re.search(r"^\d+ +([\d.]+) .*beta$", hotbin("report", "-l").stdout, re.M)
    share = profile.period(symbol="beta") / profile.period()
    assert float(shown[1]) == pytest.approx(100 * share, abs=0.001)


def test_an_ordinary_user_can_record_and_report():
    user = ordinary_user()
    program = exact.build("burn.c")
    user.record(program, 30, 60, sampling=FAULTS)
    user.report().assert_faults_by("symbol", {"alpha": 30, "beta": 60}, image=program)
