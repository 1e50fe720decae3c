# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of output for one recording of a Python program, read by its real consumer."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import hotbin, needs, record, report, require_tools, run
from harness.consumers import callgrind_annotate, pprof, pprof_top
from harness.page import export
from harness.places import PROGRAMS, XML_SCHEMA

PYTHON_ONLY = "--show-frames=py::*"
TEXT = (PROGRAMS / "two_loops.py").read_text().splitlines()
LINES = {
    mark: number
    for number, line in enumerate(TEXT, 1)
    for mark in re.findall(r"  # ([A-Z]+)\b", line)
}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    needs.bpf_capture.require()
    directory = tmp_path_factory.mktemp("python")
    program = shutil.copy(PROGRAMS / "two_loops.py", directory)
    options = "-g", "--capture=bpf", "--trace", "-d", directory / "data"
    record("/usr/bin/python3", "-S", program, options=options)
    return directory


@pytest.fixture(autouse=True)
def program(recording, scratch):
    os.symlink(recording / "data", "hotbin_data")
    return str(recording / "two_loops.py")


def own_samples():
    """Each Python function's samples as the innermost one, from the unfiltered stacks."""
    own = Counter()
    for line in hotbin("export", "--format=folded").stdout.splitlines():
        stack, samples = line.rsplit(" ", 1)
        frames = [frame for frame in stack.split(";") if frame.startswith("py::")]
        own[frames[-1] if frames else "[hidden]"] += int(samples)
    return own


def line_samples(program, *options):
    rows = report(*options, by="line", whole=not options).rows
    prefix = f"{program}:"
    return {
        int(row["line"][len(prefix) :]): row["samples"]
        for row in rows
        if (row["line"] or "").startswith(prefix)
    }


def test_workers_add_up_by_function(program):
    rows = report(PYTHON_ONLY, by="function").rows
    assert {row["function"]: row["samples"] for row in rows} == own_samples()
    assert len(rows) == len(own_samples())
    assert own_samples()[f"py::arithmetic:{program}"]
    assert len(report("-i", "py::arithmetic", by="pid", whole=False).rows) == 2
    assert "debug" not in hotbin("report", "--by=function", PYTHON_ONLY).stderr


def test_report_and_annotate_agree_on_lines(program):
    lines = line_samples(program)
    assert all(lines[number] for number in LINES.values())
    assert "debug" not in hotbin("report", "--by=line").stderr
    assert not line_samples(program, "--hide-frames=py::*")

    result = hotbin("annotate", "-s", "--include-file=two_loops.py")
    margins = re.findall(r"^([ \d]{6})[ \d.]{9}:", result.stdout, re.M)
    counts = {at: int(samples) for at, samples in enumerate(margins, 1) if samples.strip()}
    assert counts == lines and "debug" not in result.stderr
    no_file = hotbin("annotate", "-s", "-i", "py::<module>:<string>", status=1)
    assert "<string>: it is not a file" in no_file.stderr

    assert "# SORTING" in hotbin("annotate", "-i", "py::sorting").stdout
    refused = hotbin("annotate", "-a", "-i", "py::sorting", PYTHON_ONLY, status=1)
    assert "interpreted functions have no machine code" in refused.stderr


def test_pprof_and_callgrind_show_lines(program):
    hotbin("export", "--format=pprof", PYTHON_ONLY, "-o", "python.pb")
    assert {name: own for name, (own, _) in pprof_top("python.pb").items() if own} == own_samples()

    samples = line_samples(program, PYTHON_ONLY)[LINES["SORTING"]]
    hotbin("export", "--format=pprof", "-o", "all.pb")
    listing = pprof("all.pb", "-sample_index=samples", "-list=py::sorting")
    assert re.search(rf" {samples} +{LINES['SORTING']}: .*# SORTING", listing)

    hotbin("export", "--format=callgrind", PYTHON_ONLY, "-o", "callgrind")
    listing = callgrind_annotate("callgrind", "--show=cpu_clock_samples", "--auto=yes")
    assert re.search(rf"^ *{samples:,} .*# SORTING", listing, re.M)


def test_the_page_shows_python_source(program, blank):
    blank.show(export())
    blank.click("#show-native")
    lines = blank.source(f"py::arithmetic:{program}")
    shown = {number: samples for _, number, samples in lines if samples}
    assert LINES["LOOP"] in shown and shown.items() <= line_samples(program).items()
    assert TEXT[LINES["ARITHMETIC"] - 1] in [text for text, *_ in lines]


def test_xml_stays_valid():
    require_tools("xmllint")
    for options in ("-c", "-g"), ("-d", "-g", PYTHON_ONLY, "--focus=py::main"):
        hotbin("report", "--xml", *options, "-o", "out.xml")
        run("xmllint", "--noout", "--schema", XML_SCHEMA, "out.xml")
        assert "py::&lt;module&gt;:&lt;string&gt;" in Path("out.xml").read_text()


def test_archives_and_sums_keep_python_lines(program):
    packed = hotbin("archive", "--with-sources", "--focus=py::main", "-o", "packed")
    assert Path(f"packed/sources{program}").read_text().splitlines() == TEXT, packed.stderr

    hotbin("merge", "--session-dir=sum", "hotbin_data", "hotbin_data")
    doubled = {number: 2 * samples for number, samples in line_samples(program).items()}
    assert line_samples(program, "--session-dir=sum") == doubled
