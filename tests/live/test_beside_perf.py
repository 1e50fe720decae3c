# SPDX-License-Identifier: GPL-3.0-or-later
"""Some kernels let one listener's settings spoil the records of the next. hotbin has none such."""

import re

import pytest
from harness import build, record, report, require_sampling, require_tools, run
from harness.attaching import FAULTS
from harness.perf import perf, perf_record, perf_script
from harness.places import HOTBIN


def test_no_event_asks_for_build_ids_or_for_ksymbols_with_a_trailer():
    require_sampling("kernel")
    require_tools("strace")
    calls = run(
        *("strace", "-v", "-e", "trace=perf_event_open"),
        *("-E", "ASAN_OPTIONS=detect_leaks=0", HOTBIN, "record", "-e", "cpu-clock", "true"),
    ).stderr.splitlines()
    assert any("mmap2=1" in call for call in calls) and any("ksymbol=1" in call for call in calls)
    for call in calls:
        assert "build_id=1" not in call
        assert "ksymbol=1" not in call or "sample_id_all=0" in call


@pytest.mark.parametrize("options", [(), ("--buildid-mmap",)], ids=["inodes", "build-ids"])
def test_hotbin_under_perf(options):
    program = build("overflow.c")
    perf_record(HOTBIN, "record", *FAULTS, program, "faults", 40, options=options)
    assert report().samples(image=program, symbol="alpha") == 40
    mapping = re.search(rf"MMAP2.*{program}", perf_script("--show-mmap-events"))
    assert ("<" in mapping[0]) == bool(options)


def test_perf_under_hotbin():
    require_tools("perf")
    program = build("overflow.c")
    inner = ("perf", "record", "--no-bpf-event", "-N", "--buildid-mmap", "-e", "cpu-clock:u")
    record(*inner, program, "faults", 40, sampling=FAULTS)
    assert report().samples(image=program, symbol="alpha") == 40


def test_a_raw_file_has_build_ids():
    program = build("overflow.c")
    record(program, "faults", 40, sampling=FAULTS, options=["--raw=perf.data"])
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    assert re.search(rf"<{build_id}>.*{program}", perf("script", "--show-mmap-events").stdout)
