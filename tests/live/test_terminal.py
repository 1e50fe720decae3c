# SPDX-License-Identifier: GPL-3.0-or-later
"""Listings on a terminal, and the pointers to the next command."""

import re
import shlex
from pathlib import Path

import pytest
from harness import exact, hotbin, needs
from harness.places import PROGRAMS
from harness.terminal import on_terminal

SOURCE = (PROGRAMS / "containers.cc").read_text().splitlines()
(CALL,) = (number for number, line in enumerate(SOURCE, 1) if "std::fill_n" in line)
ROW = re.compile(r"^ +(\d+) +[\d.]+%  (.*)$", re.M)


def annotate(*options, **settings):
    return on_terminal("--no-pager", "annotate", "-i", "*mark*", *options, **settings)


@pytest.fixture
def containers():
    exact.record(exact.build("containers.cc"), 100)


def test_source_has_the_hottest_function_first_and_inlined_code_at_its_call(containers):
    shown = annotate("-s", NO_COLOR="1")
    rows = [(int(samples), text.split()[:2]) for samples, text in ROW.findall(shown)]
    assert [samples for samples, _ in rows] == [200, 200, 100, 100]
    assert "mark<long>" in rows[0][1][1] and "mark<short>" in rows[2][1][1]
    assert rows[1][1] == rows[3][1] == [str(CALL), "std::fill_n((volatile"]
    assert "hotbin:" not in shown and "\033" not in shown
    assert max(map(len, shown.splitlines())) <= 80
    assert "\033[31m 66.67%" in annotate("-s")

    piped = hotbin("annotate", "-s", "-i", "*mark*").stdout
    assert re.search(r"^ +:\s*std::fill_n\(\(volatile", piped, re.M)


def test_assembly_follows_the_line_of_the_call(containers):
    shown = annotate(NO_COLOR="1")
    assert [int(samples) for samples, _ in ROW.findall(shown)] == [200, 200, 100, 100]
    hot = list(ROW.finditer(shown))[1]
    assert re.findall(r"(\S+):(\d+)  ", shown[: hot.start()])[-1] == ("containers.cc", str(CALL))
    assert max(map(len, shown.splitlines())) <= 80


def test_what_a_terminal_leaves_out_is_counted(containers):
    shown = annotate("-s", "-t", 50, NO_COLOR="1")
    assert "mark<short>" not in shown
    assert "100 samples (33.33%) not annotated: below the --threshold" in shown


def suggestion(result):
    return shlex.split(result.stderr.partition("hotbin: next: hotbin ")[2])


@pytest.mark.parametrize("options", [[], ["-g"], ["-s"], ["-s", "-g"]], ids=" ".join)
def test_the_suggested_report_suits_the_recording(options):
    if "-s" in options:
        needs.system_wide.require()
    program = exact.build("burn.c")
    words = suggestion(exact.record(program, 3000, 1, options=[*options, "-d", "my data"]))
    assert ("--tree" in words) == ("-g" in options)
    shown = hotbin(*words).stdout
    assert ("app name" in shown) == ("-s" in options)
    assert "-s" in options or "alpha" in shown


def test_the_suggested_report_covers_every_rotated_session():
    wait = "until [ $(ls hotbin_data | grep -c Z) -ge 2 ]; do sleep 0.1; done"
    command = f"{exact.build('burn.c')} 50 1; {wait}"
    words = suggestion(exact.record("sh", "-c", command, options=["--rotate=1"]))
    assert "alpha" in hotbin(*words).stdout
    assert any(word.startswith("--since=") for word in words)


@pytest.mark.parametrize(
    "word, ours",
    [("stat", "count"), ("diff", "report"), ("flamegraph", "export"), ("sched", "record")],
)
def test_perfs_commands_point_to_ours(word, ours):
    result = hotbin(word, "true", status=2)
    assert f"'hotbin {ours} " in result.stderr and result.stdout == ""
    assert not Path("hotbin_data").exists()
