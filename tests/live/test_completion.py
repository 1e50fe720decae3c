# SPDX-License-Identifier: GPL-3.0-or-later
"""Bash completion, called as readline calls it."""

import re
from pathlib import Path

import pytest
from harness import hotbin, run
from harness.places import HOTBIN, SOURCE

DRIVER = 'set -u; . "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _hotbin "$2" "$4"; echo "${COMPREPLY[@]}"'


def complete(line):
    replaced = re.split("[ =:]", line)[-1]
    script = SOURCE / "cli" / "completion" / "hotbin"
    result = run("bash", "-c", DRIVER, "bash", script, HOTBIN, f"hotbin {line}", replaced)
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.parametrize(
    "line, expected",
    [
        ("re", ["record", "report"]),
        ("--v", ["--version"]),
        ("help an", ["annotate"]),
        ("record --freq", ["--frequency="]),
        ("record -e cpu-clock:u --callg", ["--callgraph"]),
        ("record --unwind=", ["auto", "fp"]),
        ("record --unwind f", ["fp"]),
        ("export --format=f", ["firefox", "folded"]),
        ("export --format c", ["callgrind"]),
        ("record --capture=", ["auto", "bpf", "perf"]),
        ("report --format=", ["csv", "json", "text", "xml"]),
        ("report --by st", ["state"]),
        ("report --by=comm,f", ["comm,function"]),
        ("script -F time,sr", ["time,srcline"]),
        ("browse -M ", ["att", "intel"]),
        ("record -F 99 sha256su", ["sha256sum"]),
        ("record -- sha256su", ["sha256sum"]),
        ("record make --ver", []),
        ("record -d sha256su", []),
        ("report image:libc --sym", ["--symbols"]),
        ("report -% -? --output-file=", []),
        ("nonsense --", []),
    ],
)
def test_candidates(line, expected):
    assert sorted(set(complete(line))) == expected


def test_every_option_is_offered():
    commands = [word for word in complete("") if word != "help" and not word.startswith("-")]
    assert len(commands) >= 10
    for command in commands:
        listed = re.findall(r"^ {2,6}(?:-., )?(--[\w-]+=?)", hotbin("help", command).stdout, re.M)
        assert "--help" in listed
        assert complete(f"{command} --") == listed


def test_completing_a_value_runs_no_command():
    for line in "record --raw=", "record -d ", "count -f ", "export -o ", "archive -o ":
        assert complete(line) == []
    assert list(Path().iterdir()) == []


def test_typed_text_is_never_run():
    for line in "$(>ran) -", "report -$(>ran) -", "record --a[$(>ran)]=", "record `>ran`":
        complete(line)
    assert not Path("ran").exists()
