# SPDX-License-Identifier: GPL-3.0-or-later
"""What a full ring loses is counted for its event, where it happened, and misnames nothing."""

import json
from pathlib import Path

import pytest
from harness import build, hotbin, needs, record, report, require_sampling, run
from harness.perf import perf, perf_script
from harness.places import HOTBIN

pytestmark = needs.lost_counts.mark

FAULTS = "page-faults:1:0:0:1"

# More than the rings hold. With stacks, a sample is large enough for a few to fill them.
MANY_SAMPLES = 3000
MANY_MAPPINGS = 20_000

# Starting a program takes some faults of its own.
OTHER_FAULTS = 300

now_and_lazily = pytest.mark.parametrize("lazy", [(), ("-l",)], ids=["now", "lazy"])


def overflow(steps, *options, events=FAULTS):
    program = build("overflow.c")
    return record(program, *steps.split(), sampling=("-e", events), options=options).stderr


def event_totals(*selection):
    document = json.loads(hotbin("report", "--format=json", *selection).stdout)
    return {event["name"].split(":")[0]: event for event in document["events"]}


def assert_accounted_for(faults, count):
    assert faults["lost"] > 0 == faults["missed"]
    assert count <= faults["samples"] + faults["lost"] <= count + OTHER_FAULTS


@now_and_lazily
def test_a_loss_that_no_later_record_reports_is_counted_in_the_session_and_the_raw_file(lazy):
    steps = f"cpu last stop faults {MANY_SAMPLES} cpu first continue"
    said = overflow(steps, "-g", "--raw=perf.data", *lazy)
    faults = event_totals()["page-faults"]
    assert_accounted_for(faults, MANY_SAMPLES)
    assert f"{faults['lost']} lost" in said and "missed" not in said
    assert "a longer period in -e" in hotbin("report").stderr

    hotbin("import", "-d", "again", "perf.data")
    assert event_totals("--session-dir=again")["page-faults"] == faults
    assert (
        f"Total Lost Samples: {faults['lost']}\n" in perf("report", "--stdio", "-g", "none").stdout
    )


def test_each_event_has_its_own_losses():
    events = f"{FAULTS},major-faults:1:0:0:1,minor-faults:10:0:0:1"
    overflow(f"cpu first stop faults {MANY_SAMPLES} continue", "--capture=perf", events=events)
    totals = event_totals()
    assert_accounted_for(totals["page-faults"], MANY_SAMPLES)
    assert totals["major-faults"]["lost"] == 0
    assert 0 < totals["minor-faults"]["lost"] <= totals["page-faults"]["lost"] / 10 + 1
    assert sum(event["lost"] for event in totals.values()) == report().totals["lost"]


def test_a_loss_is_in_the_session_in_which_it_happened():
    steps = f"cpu last stop faults {MANY_SAMPLES} cpu first continue sleep 1200 faults 10"
    overflow(steps, "--capture=perf", "--rotate=0.5")
    sessions = sorted(Path("hotbin_data").glob("2*"))
    assert_accounted_for(event_totals("session:2*")["page-faults"], MANY_SAMPLES + 10)
    last = report(f"session:{sessions[-1].name}", whole=False)
    assert last.totals["lost"] == 0 and len(sessions) > 2


def record_a_gap(*options):
    """`second` runs only while mapping records are lost, where `first` was and will be again."""
    for name in "first", "second":
        build("overflow.c", "-shared", "-fPIC", f"-DHOT={name}", name=f"{name}.so")
    overflow(
        f"cpu first call ./first.so 10 stop flood {MANY_MAPPINGS} call ./second.so 200 continue "
        "sleep 1000 call ./first.so 30 faults 50",
        *options,
    )


def assert_gap_is_unknown(*selection):
    profile = report(*selection, whole=False)
    assert profile.totals["lost_records"] > 0 == profile.totals["lost"]
    assert profile.samples(symbol="first") == 10 + 30
    assert profile.samples(symbol="second") == 0
    assert profile.samples(image="[unknown]") == profile.totals["unmapped"] >= 200
    assert "[unknown]: mapping records were lost" in hotbin("report", *selection).stderr
    return profile


def test_samples_among_lost_mapping_records_are_unknown_and_later_ones_are_named():
    record_a_gap("--raw=perf.data")
    assert assert_gap_is_unknown().samples(symbol="alpha") == 50
    assert len(report(by="image", whole=False).select(image="[unknown]")) == 1

    # Nothing tells an import, or a conversion at the end, what was mapped after the gap.
    hotbin("import", "-d", "again", "perf.data")
    assert assert_gap_is_unknown("--session-dir=again").samples(symbol="alpha") == 0
    assert "PERF_RECORD_LOST" in perf_script("--show-lost-events")


def test_lazy_conversion_does_not_name_the_gap_either():
    record_a_gap("-l")
    assert_gap_is_unknown()


def test_stacks_in_the_gap_are_marked_with_the_cause():
    overflow(f"cpu first stop flood {MANY_MAPPINGS} faults 100 continue", "-g", "--stack-size=512")
    assert "mapping records were lost, so the code was not" in hotbin("report", "--tree").stderr


@needs.time_namespaces.mark
@pytest.mark.parametrize("seconds", [1000, -10])
def test_a_time_namespace_costs_no_sample(seconds):
    require_sampling()
    shifted = ("unshare", "--time", f"--monotonic={seconds}", "--fork", HOTBIN)
    run(*shifted, "record", "-e", FAULTS, build("overflow.c"), "faults", 40)
    assert report().samples(symbol="alpha") == 40
    assert report().totals["late_records"] == 0
