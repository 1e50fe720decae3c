# SPDX-License-Identifier: GPL-3.0-or-later
"""What `hotbin report` prints, as each format's real consumer reads it."""

import csv
import io
import os
import re
import shutil
import signal
import unicodedata
from pathlib import Path

import pytest
from harness import build, build_library, hotbin, record, rename_symbols, report
from harness.consumers import read_xml

FORMATS = ["text", "xml", "json", "csv"]


@pytest.fixture
def session():
    """A program whose time goes 1:3 to two functions of its library."""
    record(build("loader.c"), build_library(), "20,60")
    return report()


def read_csv(*arguments):
    text = hotbin("report", "--format=csv", *arguments).stdout
    return list(csv.DictReader(io.StringIO(text), strict=True))


def symbols_shown(*arguments):
    return [line.split()[-1] for line in hotbin("report", "-ln", *arguments).stdout.splitlines()]


def test_the_summary_lists_applications_with_their_images_below(session):
    text = hotbin("report").stdout
    application = re.search(r"^ *(\d+) +[\d.]+ loader$", text, re.M)
    library = re.search(r"^\t *(\d+) +[\d.]+ libhot\.so$", text, re.M)

    assert application.start() < library.start()
    assert int(application[1]) == report(by="application").samples(application=abspath("loader"))
    assert int(library[1]) == session.samples(image=abspath("libhot.so"))


def abspath(name):
    return str(Path(name).absolute())


def test_symbols_come_hottest_first_and_add_up(session):
    text = hotbin("report", "-l").stdout
    assert re.search(r"^samples +% +image name +(app name +)?symbol name$", text, re.M)

    rows = [line.split() for line in text.splitlines() if line[:1].isdigit()]
    assert [row[-1] for row in rows[:2]] == ["beta", "alpha"]
    assert int(rows[0][0]) == session.samples(symbol="beta")
    assert sum(int(row[0]) for row in rows) == session.totals["samples"]
    assert sum(float(row[1]) for row in rows) == pytest.approx(100, abs=0.05)


def test_symbols_can_be_selected(session):
    assert symbols_shown("-t", 50) == ["beta"]
    assert symbols_shown("-i", "alpha") == ["alpha"]
    assert symbols_shown("-i", "alpha,beta", "-e", "beta") == ["alpha"]
    assert symbols_shown("-e", "beta")[0] == "alpha"


@pytest.mark.parametrize(
    "keys", ["event", "pid,tid", "comm,cpu", "application,image", "symbol", "image,address"]
)
def test_any_grouping_holds_every_sample(session, keys):
    profile = report(by=keys)
    assert (profile.samples(), profile.period()) == (session.samples(), session.period())
    assert all(row.keys() >= set(keys.split(",")) for row in profile.rows)


def test_xml_is_valid_and_agrees_with_json(session):
    document = read_xml()
    names = {data.get("id"): data.get("name") for data in document.iter("symboldata")}
    counts = [
        (names[symbol.get("idref")], sum(int(count.text) for count in symbol.findall("count")))
        for symbol in document.iter("symbol")
    ]
    assert ("beta", session.samples(symbol="beta")) in counts
    assert sum(count for _, count in counts) == session.totals["samples"]


def test_xml_of_several_events_and_processes_is_valid():
    events = "cpu-clock:period=200000,page-faults:period=1"
    record(build("tasks.c"), "fork", 10, 3, sampling=("-e", events))
    assert len(read_xml().findall("setup/eventsetup")) == 2


def test_csv_agrees_with_json(session):
    rows = [
        (row["image"], int(row["samples"]), int(row["period"]))
        for row in read_csv("--by=image,symbol")
    ]
    assert rows == [(row["image"], row["samples"], row["period"]) for row in session.rows]


@pytest.mark.parametrize("form", FORMATS)
def test_a_closed_pipe_ends_the_report_quietly(session, form):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        result = hotbin("report", "-l", f"--format={form}", stdout=closed, status=-signal.SIGPIPE)
    # An ordinary user's recording has a warning, which may come before the first write.
    assert hotbin("report", "-l", f"--format={form}").stderr.startswith(result.stderr)


@pytest.mark.parametrize("view", ["--long-filenames", "--debug-info"])
def test_a_closed_stdout_is_an_error(session, view):
    result = hotbin("report", "-l", view, preexec_fn=lambda: os.close(1), status=1)
    assert "Bad file descriptor" in result.stderr


def test_a_closed_stdout_is_an_error_when_it_is_named(session):
    export = "export", "--format=folded", "-o", "/dev/stdout"
    assert "/dev/stdout" in hotbin(*export, preexec_fn=lambda: os.close(1), status=1).stderr


@pytest.mark.parametrize("closed", [0, 2], ids=["stdin", "stderr"])
def test_a_closed_stream_that_is_not_needed_changes_nothing(closed):
    record(build("loader.c"), shutil.copy(build_library(), "./gone.so"), "20,60")
    os.remove("gone.so")
    usual = hotbin("report", "-l", "-g")
    assert "gone.so" in usual.stderr
    assert hotbin("report", "-l", "-g", preexec_fn=lambda: os.close(closed)).stdout == usual.stdout


@pytest.mark.parametrize("form", FORMATS)
def test_a_full_disk_is_an_error(session, form):
    with open("/dev/full", "w") as full:
        result = hotbin("report", "-l", f"--format={form}", stdout=full, status=1)
    assert "No space left" in result.stderr


AWKWARD_SYMBOLS = [
    "<a>&amp;\"'",
    "]]></script>-->",
    "a;b,c",
    "=1+1",
    "red\x1b[31m\x9b\x07",
    "two\nlines",
    "bad\udcff\udcc3",
    "@sum(1)",
]


@pytest.fixture
def awkward_session():
    program = build("many.c", name='=<&>"]]>;\x1b[2J\n\udcff')
    rename_symbols(program, AWKWARD_SYMBOLS)
    assert all(os.fsencode(name) in Path(program).read_bytes() for name in AWKWARD_SYMBOLS)
    assert_is_plain_text(record(program, 5, '=<"\x1b[1m\n\udcfe').stderr)


def assert_is_plain_text(text):
    """Valid UTF-8, with nothing that a terminal would act on."""
    assert not {c for c in text if unicodedata.category(c) in ("Cc", "Cs")} - {"\n", "\t"}


@pytest.mark.parametrize("view", [(), ("-l",), ("--by=comm,image,symbol",)], ids=str)
def test_awkward_names_stay_text_in_a_terminal(awkward_session, view):
    result = hotbin("report", "-f", *view)
    assert_is_plain_text(result.stdout + result.stderr)
    assert '=<&>"]]>;' in result.stdout
    assert not re.search(r"^lines", result.stdout, re.M)


def test_awkward_names_stay_text_in_xml(awkward_session):
    assert_is_plain_text(hotbin("report", "--xml").stdout)
    names = {data.get("name") for data in read_xml().iter("symboldata")}
    assert names >= set(AWKWARD_SYMBOLS[:4])


def test_awkward_names_stay_text_in_json(awkward_session):
    assert_is_plain_text(hotbin("report", "--format=json", "--by=comm,image,symbol").stdout)
    profile = report(by="comm,image,symbol")
    (image,) = profile.values("image", symbol="=1+1")
    names = profile.values("symbol", image=image)
    assert names >= set(AWKWARD_SYMBOLS[:4]) and len(names) >= len(AWKWARD_SYMBOLS)


def test_awkward_names_stay_text_in_a_spreadsheet(awkward_session):
    view = "--by=comm,image,symbol"
    assert_is_plain_text(hotbin("report", "--format=csv", view).stdout)
    rows = read_csv(view)
    assert len(rows) == len(report(by="comm,image,symbol").rows)
    assert {row["symbol"] for row in rows} >= set(AWKWARD_SYMBOLS[:3])
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_a_session_without_samples_says_why():
    assert re.search(
        r"\b(0|no) samples", record("true", sampling=("-e", "cpu-clock:9000000000")).stderr
    )
    result = hotbin("report")
    assert "no samples" in result.stderr and "shorter period" in result.stderr
    assert not re.search("-F|--frequency", result.stderr), "this recording has a period"


@pytest.mark.parametrize(
    "selection, mentioned",
    [
        (("-l", "-i", "alpha", "-e", "alpha"), "--exclude-symbols"),
        (("-l", "-i", "alpah"), "alpah"),
        (("-l", "-t", "99"), "threshold"),
    ],
    ids=lambda value: value if isinstance(value, str) else " ".join(value),
)
def test_a_selection_that_matches_nothing_says_why(session, selection, mentioned):
    result = hotbin("report", *selection, status=1)
    assert result.stdout == ""
    assert mentioned in result.stderr
