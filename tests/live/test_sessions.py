# SPDX-License-Identifier: GPL-3.0-or-later
"""`current`, `previous` and --append, and one writer at a time."""

import os
import shutil

import pytest
from harness import assert_refused, exact, hotbin, report


def record_burning(hot, faults, *options):
    exact.record(exact.build("burn.c", f"-DHOT={hot}", name=hot), faults, options=options)


def hot_functions(*specification):
    return report(*specification).values("symbol") & {"first", "other", "alpha"}


def test_a_new_recording_moves_current_to_previous():
    for hot in "alpha", "first", "other":
        record_burning(hot, 10)

    assert sorted(os.listdir("hotbin_data")) == ["current", "previous"]
    assert hot_functions() == {"other"}
    assert hot_functions("session:previous") == {"first"}
    assert hot_functions("session:current,previous") == {"first", "other"}


def test_append_adds_to_current_and_leaves_previous():
    record_burning("alpha", 10)
    record_burning("first", 30)
    before = report()
    record_burning("other", 60, "--append")

    after = report()
    assert after.select(symbol="first") == before.select(symbol="first")
    after.assert_faults_by("symbol", {"first": 30, "other": 60})
    assert hot_functions("session:previous") == {"alpha"}


def test_appended_runs_of_one_program_share_their_rows():
    for _ in range(3):
        record_burning("alpha", 20, "--append")
    profile = report()
    assert len(profile.select(symbol="alpha")) == 1
    profile.assert_faults(60, calls=3, symbol="alpha")


def test_a_session_directory_can_be_chosen_and_moved():
    record_burning("alpha", 10, "--session-dir=here")
    shutil.move("here", "there")
    assert hot_functions("--session-dir=there") == {"alpha"}
    assert not os.path.exists("hotbin_data")


@pytest.mark.threaded
@pytest.mark.parametrize("options", [(), ("--append",)], ids=["new", "append"])
def test_a_second_recording_into_one_directory_is_refused(options):
    with exact.start_recording(
        "sh", "-c", f"echo ready; read line; {exact.build('burn.c')} 40"
    ) as first:
        assert first.stdout.readline() == "ready\n"
        second = exact.record("touch", "ran", options=options, status=125)
        assert_refused(second, "already recording", "--session-dir")
        first.communicate("go\n", 30)
        assert first.returncode == 0

    assert not os.path.exists("ran")
    assert os.listdir("hotbin_data") == ["current"]
    report().assert_faults(40, symbol="alpha")


def test_a_report_changes_nothing():
    record_burning("alpha", 10)
    before = os.stat("hotbin_data/current")
    assert hotbin("report", "-l").stdout == hotbin("report", "-l").stdout
    assert os.stat("hotbin_data/current").st_mtime_ns == before.st_mtime_ns
