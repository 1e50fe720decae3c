# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin list, on the real libpfm4 and kernel."""

import re

import pytest
from harness import hotbin, needs


def verdicts(*words):
    rows = re.findall(r"^(yes|user|no) +(\S+)", hotbin("list", *words).stdout, re.MULTILINE)
    return {name: verdict for verdict, name in rows}


def test_words_search_names_aliases_and_descriptions():
    assert {"cycles", "cpu-clock", "page-faults", "l1-dcache-load-misses"} <= set(verdicts())
    assert list(verdicts("-p", "perf", "NANOSECONDS")) == ["cpu-clock", "task-clock"]
    assert list(verdicts("-p", "perf", "nanoseconds", "thread")) == ["task-clock"]
    assert list(verdicts("-p", "perf", "idle-cycles-backend")) == ["stalled-cycles-backend"]


def test_available_leaves_out_what_does_not_open():
    needs.sampling["user"].require()
    everything = verdicts("-p", "perf")
    assert everything["cpu-clock"] != "no"
    opening = {name: verdict for name, verdict in everything.items() if verdict != "no"}
    assert verdicts("-p", "perf", "--available") == opening


def test_modifiers_are_shown_on_request():
    assert ":period=N" not in hotbin("list", "cpu-clock").stdout
    assert ":period=N" in hotbin("list", "--verbose", "cpu-clock").stdout


def test_another_machines_unit_masks():
    needs.skylake_tables.require()
    assert "skl" in verdicts("--pmus")
    listing = hotbin("list", "--pmu=SKL", "br_inst_retired").stdout
    assert re.search(r":NEAR_RETURN +0x08 ", listing)


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["cpu-clok"], 1, "did you mean 'cpu-clock'"),
        (["--pmu", "pref"], 2, "'perf'"),
        (["--avialable"], 2, "did you mean '--available'"),
    ],
)
def test_mistakes_get_the_nearest_name(words, status, message):
    result = hotbin("list", *words, status=status)
    assert result.stdout == ""
    assert message in result.stderr
