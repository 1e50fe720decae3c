# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin script, and choosing samples by their times."""

import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    hotbin,
    needs,
    record,
    report,
    require_sampling,
    require_tools,
    run,
)
from harness.places import HOTBIN

# What flame graph tools expect of a sample's first line, and of a frame.
HEADER = re.compile(r"([^#\s].*?) +\d+ (?:\[\d+\] )? *(\d+\.\d{6}): +\d+ \S+: ")
FRAME = re.compile(r"\t *([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \((inlined|[/\[].*)\)")

LINES = [
    "             one    11 [000]   100.000001:         10 cpu-clock:  "
    "            1010 early+0x10 (/no/such)\n",
    "       two words    12 [003]   100.500000:        200 cpu-clock:  "
    "ffffffff81000020 middle+0x20 ([kernel.kallsyms])\n",
    "             one    11 [000]   102.000001:       3000 cpu-clock:  "
    "            2030 late+0x30 (/no/such)\n",
]


def script(*arguments):
    return hotbin("script", *arguments).stdout


def import_text(text, *options):
    Path("samples.txt").write_text(text)
    hotbin("import", *options, "samples.txt")


def read_stacks(text):
    """Each sample's thread name, time and frames."""
    assert text.endswith("\n\n")
    for entry in text[:-2].split("\n\n"):
        header, *frames = entry.split("\n")
        yield *HEADER.fullmatch(header).groups(), [FRAME.fullmatch(f).groups() for f in frames]


@pytest.fixture
def made_up():
    import_text(LINES[2] + LINES[0] + LINES[1])


def test_samples_come_in_time_order(made_up):
    assert script() == "".join(LINES)
    assert script("tid:12") == script("-i", "middle") == LINES[1]


@pytest.mark.parametrize(
    "fields, line",
    [
        (["ip"], "             1010"),
        (["tid,pid,comm"], "             one    11/11    "),
        (["time,symoff"], "  100.000001:  early+0x10"),
        (["cpu,period", "+dso,-cpu"], "        10  (/no/such)"),
        (["-comm,-tid,-cpu,-time,-period,-ip,-sym"], "cpu-clock:  (/no/such)"),
        (["sym,srcline"], " early\n  such[1010]"),
    ],
)
def test_fields(made_up, fields, line):
    assert script(*(f"--fields={item}" for item in fields), "-i", "early") == line + "\n"


@pytest.mark.parametrize(
    "option, phrase",
    [
        ("--fields=tim", "time"),
        ("--fields=", "--fields"),
        ("--fields=ip,+sym", "before every field"),
        ("--time=2-1", "ends before"),
        *((f"--time={bad}", "FROM-TO") for bad in ("", "1", "+-", ".-", "1-2-3", "9" * 19 + "-")),
    ],
)
def test_wrong_usage(option, phrase):
    assert_refused(hotbin("script", option, status=2), phrase)


def test_time_ranges(made_up):
    for span, kept in {
        "-": [0, 1, 2],
        "100.000001-100.5": [0, 1],
        "100.000002-": [1, 2],
        "-102": [0, 1],
        "+.4-+2": [1, 2],
        "+0-+0": [0],
        "+0.1-101": [1],
    }.items():
        assert script("--time", span) == "".join(LINES[i] for i in kept), span

    later = report("--time=+0.4-", whole=False)
    assert (later.samples(), later.period(), later.totals["samples"]) == (2, 3200, 3)
    assert hotbin("export", "--format=folded", "--time=+1-").stdout == "one;late 1\n"
    assert_refused(hotbin("script", "--time=+1-", "tid:12", status=1), "tid: turns away the last 1")
    for command in ["report"], ["script"], ["annotate", "--source"]:
        result = hotbin(*command, "--time=1-2", status=1)
        assert_refused(result, "100.000001-102.000001", "+0-+2.000000")


def test_imported_text_may_lack_times_and_cpus():
    import_text("            1010 early+0x10 (/no/such)\n")
    assert script("-F", "sym") == " early\n"
    assert_refused(hotbin("report", "--time=+0-", status=1), "without their times")
    assert_refused(hotbin("script", "-F", "+cpu", status=1), "--sample-cpu")


def test_runs_without_times_are_told_of():
    program = build("burn.c")
    record(program, 20)
    untimed = report().samples()
    assert_refused(hotbin("script", status=1), "--trace")
    assert report("--time=+0-").samples() == untimed

    record(program, 20, options=["--append", "--trace"])
    result = hotbin("script")
    assert result.stdout.count("\n") == report().samples() - untimed
    assert f"lack of a time: {untimed} of" in result.stderr


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_offsets_lie_within_their_symbols(linking):
    program = build("last_call.c", linking)
    record(program, 50, options=["-g", "--trace"])
    listing = (line.split() for line in run("nm", "-S", program).stdout.splitlines())
    symbols = {row[3]: (int(row[0], 16), int(row[1], 16)) for row in listing if len(row) == 4}

    samples = list(read_stacks(script()))
    assert len(samples) == report().samples()
    times = [float(time) for _, time, _ in samples]
    assert times == sorted(times)
    frames = {frame for _, _, stack in samples for frame in stack}
    assert ("relay", "inlined") in {(name, image) for _, name, _, image in frames}
    own = [(ip, name, offset) for ip, name, offset, image in frames if image == program]
    assert {name for _, name, _ in own} >= {"hot", "finish", "main"}
    for ip, name, offset in own:
        start, size = symbols.get(name, (None, None))
        assert not size or int(ip, 16) - start == int(offset, 16) < size
    assert "(inlined)" not in script("--no-inline")
    assert re.search(r" relay\n  last_call.c:9 \(inlined\)\n", script("-F", "ip,sym,srcline"))


def test_offsets_in_the_kernel_lead_back_to_its_symbols():
    require_sampling("kernel")
    rows = (line.split() for line in Path("/proc/kallsyms").read_text().splitlines())
    starts = {(int(row[0], 16), row[2]) for row in rows}
    needs.kernel_addresses.require()
    record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=500", options=["-g", "--trace"])

    frames = {frame for _, _, stack in read_stacks(script("-D", "none")) for frame in stack}
    named = [frame for frame in frames if frame[2] and frame[3] == "[kernel.kallsyms]"]
    assert named
    # Link addresses differ from the running kernel's by one constant.
    unique = Counter(name for _, name in starts)
    start_of = {name: start for start, name in starts if unique[name] == 1}
    slides = {
        start_of[name] - (int(ip, 16) - int(offset, 16))
        for ip, name, offset, _ in named
        if name in start_of
    }
    assert len(slides) == 1


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_import_reads_it_back(options):
    record(build("last_call.c"), 50, options=["--trace", *options])
    text = script("-F", "+pid", "--no-inline")
    import_text(text)
    assert script("-F", "+pid", "--no-inline") == text


def test_perf_prints_the_same_columns():
    require_tools("perf")
    record(build("burn.c"), 30, 30, options=["--trace", "--raw=raw.data"])

    def columns(text):
        # Later versions of perf widen the ids.
        lines = (re.sub(r" +(\d+/\d+) +", r" \1 ", line) for line in text.splitlines())
        return Counter(line for line in lines if re.search("alpha|beta", line))

    def without_addresses(text):
        return re.sub(r"[ 0-9a-f]{16}(?= \w+\+0x)", "", text)

    fields = "--fields=comm,pid,tid,cpu,time,period,ip,sym,symoff,dso"
    theirs = columns(without_addresses(run("perf", "script", "-i", "raw.data", fields).stdout))
    assert theirs
    assert columns(without_addresses(script(fields))) == theirs
    hotbin("import", "raw.data")
    assert columns(without_addresses(script(fields))) == theirs


def test_hostile_names_stay_text():
    program = build("last_call.c", name="#\033[2J\n\udcff")
    run("objcopy", "--redefine-sym=hot=a\n\n\033]0;\udcff", program)
    record(program, 30, options=["-g", "--trace"])
    text = script()
    assert not re.search("[\033\udcff]", text)
    names = {(comm, frame[1]) for comm, _, stack in read_stacks(text) for frame in stack}
    assert (r"\x23\x1b[2J\x0a\xff", r"a\x0a\x0a\x1b]0;\xff") in names


@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_closed_pipe_ends_it_quietly(disposition):
    import_text(LINES[0] * 5000)
    result = run(
        "sh",
        "-c",
        '"$0" script | head -n 1',
        HOTBIN,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
    )
    assert (result.stdout, result.stderr) == (LINES[0], "")
