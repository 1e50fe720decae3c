# SPDX-License-Identifier: GPL-3.0-or-later
"""Lines and inlined calls come from the binary that was recorded, or not at all."""

import os
import shutil
from pathlib import Path

import pytest
from harness import build, hotbin, record, report, run
from harness.places import PROGRAMS


def lines_of_spin():
    header = PROGRAMS / "burn.h"
    first = header.read_text().splitlines().index("static INLINE void spin(void)") + 1
    return {f"{header}:{number}" for number in range(first, first + 5)}


def assert_time_is_in_spin():
    profile = report(by="symbol,line")
    in_spin = sum(profile.samples(symbol="alpha", line=line) for line in lines_of_spin())
    assert in_spin > 0.9 * profile.samples(symbol="alpha")


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gdwarf-5", "-flto", "-gz", "-no-pie", "-static"])
def test_samples_fall_on_the_lines_of_an_inlined_loop(flag):
    record(build("burn.c", flag), 40, 10)
    assert_time_is_in_spin()


def test_a_debug_file_may_arrive_after_the_recording():
    program = build("burn.c")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, "burn.debug")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=burn.debug", program)
    Path("burn.debug").rename("elsewhere")
    record(program, 40, 10)
    assert report(by="symbol,line").values("line", symbol="alpha") == {None}

    Path("elsewhere").rename("burn.debug")
    assert_time_is_in_spin()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_changed_or_deleted_binary_gives_no_lines_and_says_why(build_id):
    program = build("burn.c", f"-Wl,--build-id={build_id}")
    record(program, 40, 10)
    assert_time_is_in_spin()

    def assert_no_lines(reason):
        assert report(by="symbol,line").values("line", symbol="alpha") == {None}
        messages = hotbin("report", "--by=line").stderr.splitlines()
        assert [line for line in messages if program in line and reason in line]

    rebuilt = build("burn.c", f"-Wl,--build-id={build_id}", "-DHOT=decoy", name="rebuilt")
    shutil.copyfile(rebuilt, program)
    assert_no_lines("has changed")
    os.unlink(program)
    assert_no_lines("No such file")
