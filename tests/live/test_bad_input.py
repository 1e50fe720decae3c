# SPDX-License-Identifier: GPL-3.0-or-later
"""Bad input gets its cause and a remedy. It never crashes hotbin, and never costs a session."""

import os
import random
from pathlib import Path

import pytest
from harness import assert_refused, build, exact, hotbin, ordinary_user, record, report

CURRENT = Path("hotbin_data/current")
FILE_HEADER_SIZE = 16
LATER_VERSION = bytes.fromhex("02000000 196c7df3")  # Version 2, and the header's check with it.


@pytest.fixture
def session():
    record(build("burn.c"), 10)
    return CURRENT.read_bytes()


@pytest.mark.parametrize(
    "options, phrases",
    [
        (["-e", "cpu-clok"], ["cpu-clok", "cpu-clock"]),
        (["-e", "cpu-clock,page-fualts"], ["page-fualts", "page-faults"]),
        (["-e", "cpu-clock:bogus"], ["bogus"]),
        (["-e", "cpu-clock:0"], ["cpu-clock:0"]),
        (["-e", ""], ["event"]),
        (["-F", "fast"], ["fast"]),
        (["-F", "0"], ["0"]),
        (["-F", "-5"], ["-5"]),
        (["--apend"], ["--apend", "--append"]),
    ],
    ids=" ".join,
)
def test_a_bad_option_stops_record_before_anything_happens(session, options, phrases):
    result = hotbin("record", *options, "touch", "ran", status=None)
    assert result.returncode in (2, 125)
    assert_refused(result, *phrases)
    assert not os.path.exists("ran")
    assert os.listdir("hotbin_data") == ["current"] and CURRENT.read_bytes() == session


@pytest.mark.parametrize(
    "arguments, phrases",
    [
        (["record"], ["command"]),
        (["report", "--symbol"], ["--symbol", "--symbols"]),
        (["report", "--format=yaml"], ["yaml", "json"]),
        (["report", "--by=symbl"], ["symbl", "symbol"]),
        (["report", "-t", "many"], ["many"]),
        (["report", "tid:abc"], ["abc"]),
        (["list", "--bogus"], ["--bogus", "unknown option"]),
    ],
    ids=" ".join,
)
def test_wrong_usage(session, arguments, phrases):
    assert_refused(hotbin(*arguments, status=2), *phrases)


@pytest.mark.parametrize("command", ["record", "report", "list"])
def test_help_and_version_go_to_stdout(command):
    assert "Usage:" in hotbin(command, "--help").stdout
    assert hotbin(command, "--version").stdout.startswith("hotbin")


@pytest.mark.parametrize("directory", ["locked", "locked/below", "file", "no/parent"])
def test_a_session_directory_that_cannot_be_written(directory):
    os.mkdir("locked", 0o555)
    Path("file").write_text("precious")
    result = ordinary_user().record("touch", "ran", options=["-d", directory], status=125)

    assert_refused(result, directory, "--session-dir")
    assert not os.path.exists("ran") and Path("file").read_text() == "precious"


def test_a_missing_session():
    assert_refused(hotbin("report", status=1), "hotbin_data/current", "hotbin record")


def test_a_misspelt_session(session):
    assert_refused(hotbin("report", "session:curent", status=1), "curent", "current")


@pytest.mark.parametrize("content", [b"", b"PERFILE2" + bytes(200), b"text\n" * 100], ids=len)
def test_a_file_that_is_no_session_is_refused_and_kept(content):
    CURRENT.parent.mkdir()
    CURRENT.write_bytes(content)
    assert_refused(hotbin("report", status=1), str(CURRENT))
    assert_refused(record("true", options=["--append"], status=125), str(CURRENT))
    assert CURRENT.read_bytes() == content


def test_a_session_from_a_later_version_is_refused_and_kept(session):
    CURRENT.write_bytes(later := session[:8] + LATER_VERSION + session[FILE_HEADER_SIZE:])
    assert_refused(hotbin("report", status=1), "version 2", "newer")
    assert_refused(record("true", options=["--append"], status=125), "version 2")
    assert CURRENT.read_bytes() == later


def assert_refused_or_incomplete():
    result = hotbin("report", "-l", status=None)
    if result.returncode == 0:
        assert not report(whole=False).complete
    else:
        assert result.returncode == 1 and result.stdout == "" and result.stderr


def test_a_cut_session_is_never_taken_for_whole(session):
    for size in [
        FILE_HEADER_SIZE,
        len(session) - 1,
        *random.Random(1).sample(range(len(session)), 12),
    ]:
        CURRENT.write_bytes(session[:size])
        assert_refused_or_incomplete()


def test_a_damaged_session_is_never_taken_for_whole(session):
    for place in random.Random(2).sample(range(len(session)), 16):
        CURRENT.write_bytes(session[:place] + bytes([session[place] ^ 0x10]) + session[place + 1 :])
        assert_refused_or_incomplete()


def test_damage_to_an_appended_run_spares_the_earlier_one(session):
    before = report()
    record(build("burn.c"), 0, 10, options=["--append"])
    damaged = bytearray(CURRENT.read_bytes())
    damaged[len(session) + 1] ^= 0x10
    CURRENT.write_bytes(damaged)

    assert "damaged" in hotbin("report").stderr
    assert report(whole=False).rows == before.rows


@pytest.mark.parametrize("content", ["zeroes", "magic only", "cut program"])
def test_mapped_code_that_is_not_valid_elf(content):
    program = exact.build("not_elf.c")
    blob = Path("blob").absolute()
    blob.write_bytes(
        {
            "zeroes": b"",
            "magic only": b"\x7fELF\2\1\1" + b"\xff" * 200,
            "cut program": Path(program).read_bytes()[:100],
        }[content]
    )
    exact.record(program, blob, 4096, 40)

    report().assert_faults(40, image=str(blob), symbol=None)
    result = hotbin("report", "-l")
    assert "blob+0x" in result.stdout
    assert "blob" in result.stderr and "ELF" in result.stderr
