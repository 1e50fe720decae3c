# SPDX-License-Identifier: GPL-3.0-or-later
"""A command that cleans its directory, as `git clean` does, costs no result."""

import stat
from pathlib import Path

import pytest
from harness import build, hotbin, record, report, require_sampling
from harness.attaching import FAULTS


def record_after(cleaning, *options, **run_options):
    wait = "until test -e hotbin_data/current; do kill -0 $PPID || exit; sleep 0.01; done"
    script = f"{wait}; {cleaning}; $0 faults 40"
    program = build("overflow.c")
    return record("sh", "-c", script, program, sampling=FAULTS, options=options, **run_options)


@pytest.mark.parametrize(
    "cleaning", ["rm -r hotbin_data", "rm hotbin_data/current", "mv hotbin_data elsewhere"]
)
def test_the_session_is_written_again(cleaning):
    assert "written again" in record_after(cleaning).stderr
    assert report().samples(symbol="alpha") == 40
    assert stat.S_IMODE(Path("hotbin_data/current").stat().st_mode) == 0o600


def test_rotation_goes_on():
    record_after("$0 faults 5; rm -r hotbin_data; sleep 0.9", "--rotate=0.6")
    assert report("session:2*").samples(symbol="alpha") == 45


def test_it_is_an_error_if_the_session_cannot_be_written_again():
    result = record_after("rm -r hotbin_data; touch hotbin_data", status=125)
    assert "cannot" in result.stderr and "wrote" not in result.stderr


def test_the_raw_file_is_written_again():
    record_after("rm perf.data", "--raw=perf.data")
    hotbin("import", "perf.data")
    assert report().samples(symbol="alpha") == 40
    assert stat.S_IMODE(Path("perf.data").stat().st_mode) == 0o600


def test_the_counts_are_written_again():
    require_sampling()
    hotbin("count", "-e", "page-faults", "-f", "counts", "rm", "counts")
    assert "page-faults" in Path("counts").read_text()
