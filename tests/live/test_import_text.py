# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin import on the text of `perf script`, real and made up."""

import json
import re
from xml.etree import ElementTree

import pytest
from harness import addresses, build, hotbin, report
from harness.perf import imported, perf_counts, perf_record, perf_script

ASSUMED = "assume its preferred load address"
LAYOUTS = [
    (),
    ("--header", "--ns", "--show-task-events"),
    ("-F", "+pid"),
    ("-F", "comm,pid,tid,time,event,ip,sym,dso"),
    ("-F", "comm,tid,period,event,ip,sym,symoff,dso"),
    ("-F", "comm,ip,sym"),
    ("-F", "time,period,ip"),
    ("-F", "pid,ip"),
    ("-F", "ip,sym"),
    ("-F", "ip,dso"),
    ("-F", "ip"),
]

FLAT = """\
     Web Content   812 [001]    10.000100:     250000 cpu-clock:u:            401010 work+0x10 (/opt/app)
     Web Content   812 [001]    10.000350:     250000 cpu-clock:u:            402020 f(int, char)+0x20 (/opt/app)
"""  # noqa: E501
CHAINS = """\
Web Content   812 [001]    10.000100:     250000 cpu-clock:u:
\t            1010 work+0x10 (/opt/app)
\t            3030 main+0x30 (/opt/app)

Web Content   812 [001]    10.000350:     250000 cpu-clock:u:
\t            2020 f(int, char)+0x20 (/opt/app)
\t            3040 main+0x40 (/opt/app)

"""
BARE = "           401010 work\n           402020 f(int, char)\n"
each_text = pytest.mark.parametrize("text", [FLAT, CHAINS, BARE], ids=["flat", "chains", "bare"])


def folded():
    return hotbin("export", "--format=folded").stdout


def line(comm="app", event="cycles", rest="401010 work (/opt/app)"):
    return f"{comm:>16}   812 [001]    10.000100:       1000 {event}:            {rest}\n"


@pytest.mark.parametrize("chains", [(), ("-g",)], ids=["flat", "chains"])
@pytest.mark.parametrize("mmaps", [(), ("--show-mmap-events",)], ids=["bare", "mmaps"])
def test_layouts_agree_with_perf(chains, mmaps):
    flags = ("-pie",) if mmaps else ("-no-pie",)
    program = build("burn.c", "-O0", *flags, name="my prog: 2")
    perf_record(program, 15, 30, options=chains)
    theirs = perf_counts()

    for layout in LAYOUTS:
        said = imported(perf_script(*layout, *mmaps), "--binary", program).stderr
        assert "not understood" not in said, layout
        assert said.count(ASSUMED) == (not mmaps), layout
        profile = report(by="comm,image,symbol", whole=False)
        assert profile.totals["samples"] == sum(theirs.values()), layout
        assert profile.totals["stacks"] == (profile.totals["samples"] if chains else 0), layout
        for symbol in "alpha", "beta":
            assert profile.samples(image=program, symbol=symbol) == theirs[program, symbol], layout
        if not layout or "comm" in layout[1]:
            assert profile.values("comm", symbol="beta") == {"my prog: 2"}, layout
        if chains:
            assert re.search(";main;beta[; ]", folded()), layout


def test_binary_is_assumed_at_its_address_until_its_mmap_line():
    first = build("burn.c", "-no-pie", name="first")
    second = build("burn.c", "-no-pie", "-DHOT=other", "-Wl,-Ttext-segment=0x800000", name="second")
    alpha, beta, other = (
        addresses(first)["alpha"],
        addresses(first)["beta"],
        addresses(second)["other"],
    )
    moved = 0x7F0000000000

    def mapping(start, path):
        return f"PERF_RECORD_MMAP2 7/7: [{start:#x}(0x9000) @ 0 08:01 5 0]: r-xp {path}\n"

    def samples(*places):
        return "".join(f" {place:16x}\n" for place in places)

    for start in "", mapping(0x5000000, "/opt/unrelated"):
        text = start + samples(other, alpha, alpha, other)
        text += mapping(moved, first) + samples(beta - 0x400000 + moved, alpha)
        said = imported(text, "--binary", first, "--binary", second).stderr
        assert re.findall(rf"(\w+), so hotbin will {ASSUMED}", said) == ["second", "first"]
        rows = report(whole=False).rows
        assert {(row["image"], row["symbol"]): row["samples"] for row in rows} == {
            (first, "alpha"): 2,
            (first, "beta"): 1,
            (second, "other"): 2,
            ("[unknown]", None): 1,
        }

    said = imported(samples(alpha), "--binary", first, "--binary", second).stderr
    assert said.count(ASSUMED) == 1 and "second was not used" in said


@each_text
def test_text_as_people_save_it(text):
    imported(text)
    expected = folded()
    assert re.search(r"work 1\n", expected) and re.search(r"f\(int, char\) 1\n", expected)
    warning = "Warning:\nProcessed 9 events and lost 1 chunks!\n\nCheck IO/CPU overload!\n\n"
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace("\n", "  \n"),
        text.rstrip(),
        "\n# ========\n# captured on : today\n#\n" + warning + text + warning,
        text.replace("\n", "\n\n"),
        text.expandtabs(),
        re.sub("(?m)^ +", "", text),
    ):
        assert "skipped" not in imported(variant).stderr, variant
        assert folded() == expected, variant


@each_text
@pytest.mark.parametrize("junk", ["what is this", "face the facts", "2024 results", "Note:", "42"])
def test_junk_is_reported_with_its_line_number(text, junk):
    imported(text)
    expected = folded()
    lines = text.splitlines(keepends=True)
    for at in 0, 1, len(lines):
        said = imported("".join([*lines[:at], junk + "\n", *lines[at:]])).stderr
        assert f"line {at + 1} is not understood" in said
        assert folded() == expected


INLINED = """\
app   812 [001]    10.000100:     250000 cpu-clock:u:
\t    1010 inner+0x10 (inlined)
\t    1010 middle+0x10 (inlined)
\t    1010 work+0x10 ({0})
\t    2020 renamed+0x20 (inlined)
\t    3030 run+0x30 (inlined)
\t    3030 main+0x30 ({0})

app   812 [001]    10.000350:     250000 cpu-clock:u:
\t    1014 work+0x14 ({0})
\t    3040 main+0x40 (inlined)

"""


@pytest.mark.parametrize("image", ["/opt/app", "[kernel.kallsyms]", "/tmp/perf-812.map"])
def test_inlined_calls_are_kept(image):
    imported(INLINED.format(image))
    assert sorted(folded().splitlines()) == [
        "app;main;run;renamed;work;middle;inner 1",
        "app;main;work 1",
    ]
    assert "app;main;renamed;work 1" in hotbin("export", "--format=folded", "--no-inline").stdout
    assert {(row["symbol"], row["line"]) for row in report(by="symbol,line").rows} == {
        ("work", None)
    }


def test_binary_that_no_line_fits_is_named():
    said = imported(FLAT, "--binary", build("burn.c")).stderr
    assert "burn was not used" in said and ASSUMED not in said
    assert report().values("symbol") == {"work", "f(int, char)"}


@pytest.mark.parametrize("has_image", [True, False])
def test_image_of_no_known_build_has_no_lines_and_no_blame(has_image):
    program = build("burn.c")
    imported(CHAINS.replace(" (/opt/app)", f" ({program})" if has_image else ""))
    tree = hotbin("report", "--tree")
    assert "work" in tree.stdout
    assert "has changed" not in tree.stderr and "cannot be opened" not in tree.stderr
    assert report(by="line", whole=False).values("line") == {None}
    assert "does not say which build" in hotbin("archive", "-o", "packed").stderr


def test_process_names():
    names = [
        "a b c",
        "tmux: server",
        "kworker/0:1",
        "1234",
        "app 2",
        "x [3]",
        "v 1.5: b",
        "#1",
        ":9",
    ]
    imported("".join(line(name) for name in names))
    rows = report(by="comm,tid,cpu,symbol").rows
    assert sorted(row["comm"] for row in rows) == sorted(names)
    assert {(row["tid"], row["cpu"], row["symbol"], row["period"]) for row in rows} == {
        (812, 1, "work", 1000)
    }


def tasks():
    rows = report(by="comm,tid,symbol", whole=False).rows
    return {(row["comm"], row["tid"], row["symbol"]): row["period"] for row in rows}


def test_a_tid_after_its_pid_is_no_period():
    imported("          client 31579/31579      55e5c4d7c419 work\n")
    assert tasks() == {("client", 31579, "work"): 1}


def test_a_late_line_that_refutes_the_layout_is_reported():
    chain = "\n\t            1010 work\n\n"
    said = imported(f"worker 12345 {chain}" * 8000 + f"app {chain}").stderr
    assert "line 24001 has fewer fields than earlier lines" in said


def test_an_event_may_lack_the_cpu_that_another_has():
    imported(
        "sh 30705 [001]   10.000100: sched:sched_switch: a=1\n\t1010 wait\n\n"
        "sh 30705   10.000200:         77 cpu-clock:\n\t1020 work\n\n"
    )
    assert tasks() == {("sh", 30705, "wait"): 1, ("sh", 30705, "work"): 77}


def test_the_latency_format_has_a_bare_cpu():
    imported("       f 30691   3   862.482948:          5 cycles:            401010 work\n")
    assert tasks() == {("f", 30691, "work"): 5}
    assert report(by="cpu").values("cpu") == {3}


def test_a_symbol_is_no_trailing_field():
    imported(line(rest="401010 insn::decode insn: 90") + line(rest="401020 work insn:"))
    assert report().values("symbol") == {"insn::decode", "work"}


def test_a_tracepoint_needs_no_time():
    imported("sh 30705 sched:sched_switch: prev_pid=812 ==> next_pid=0\n\t1010 wait\n\n")
    assert tasks() == {("sh", 30705, "wait"): 1}
    assert report(by="event").values("event") == {"sched:sched_switch"}


def test_source_positions_mark_inlined_calls():
    imported(
        "app   812    10.000100: cycles:\n"
        "\t            1010 inner\n  my file.c:3 (inlined)\n"
        "\t            1010 work (/opt/app)\n  my app[1010]\n\n"
    )
    assert folded() == "app;[truncated];work;inner 1\n"
    assert tasks() == {("app", 812, "work"): 1}


def test_half_a_last_line_gives_no_half_name():
    assert "line 2 is not understood" in imported(FLAT[: FLAT.index(", char")]).stderr
    assert report().values("symbol") == {"work"}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("  862.482948: page-faults:     5595819b9048\n", "aligned as the fields 'addr'"),
        ("  862.482948: page-faults:\n", "no sample has an address"),
        ("f 1.000000: faults: 7fd2eb540000 data 5595819b6288 touch\n", "lacks the padding"),
        ("30705\n1288\n1348\n\n30705\n1288\n1348\n", "each line was read as one sample"),
        ("77 cycles:            401010 work\n", "could also be a period"),
    ],
)
def test_ambiguous_text_names_the_doubt(text, cause):
    assert cause in imported(text).stderr


def test_fields_of_tracepoints_are_no_addresses():
    start = "              sh   812 [001]    10.000100: "
    imported(
        f"{start}sched:sched_switch: prev_comm=sh prev_pid=812 ==> next_comm=a b\n"
        f"{start}demo:count: 12 items\n"
        f"{start}demo:placed: fd: 0x3, size: 12 ffffffff81000010 vfs_read ([kernel.kallsyms])\n"
        f"{start}demo:chained: 12 items\n\tffffffff81000020 schedule+0x20 ([kernel.kallsyms])\n\n"
    )
    assert {row["event"]: row["symbol"] for row in report(by="event,symbol", whole=False).rows} == {
        "sched:sched_switch": None,
        "demo:count": None,
        "demo:placed": "vfs_read",
        "demo:chained": "schedule",
    }


def test_odd_names_stay_text():
    odd = '=<>&"]]></script>;\x1b[2J\udcff'
    said = imported(line("=<&\x1b[2J\udcff", rest=f"401010 {odd} (/opt/{odd})") + odd + "\n").stderr
    assert "line 2" in said and "\x1b" not in said

    def output(*arguments):
        result = hotbin(*arguments)
        assert "\x1b" not in result.stdout + result.stderr
        return result.stdout

    assert "</script>" in output("report", "--by=comm,image,symbol")
    assert "</script>" in json.loads(output("report", "-l", "--format=json"))["rows"][0]["symbol"]
    assert ElementTree.fromstring(output("report", "-X").encode()).tag == "profile"
    assert not re.search('(^|,)"?=', output("report", "--by=comm,symbol", "--format=csv"), re.M)
    assert output("export", "--format=folded").count(";") == 1
    assert "]]></script>" not in output("export", "--format=html", "-o", "/dev/stdout")


@pytest.mark.parametrize(
    "rest, options, advice",
    [
        ("7f0000001010 (/opt/burn)", (), {"'sym'", "import with --binary"}),
        ("7f0000001010 [unknown] (/opt/burn)", (), {"import with --binary"}),
        ("7f0000001010 [unknown] (/opt/burn)", ("--binary", "burn"), {"--show-mmap-events"}),
        ("ffffffff81000010 ([kernel.kallsyms])", (), {"'sym'"}),
        ("ffffffff81000010 [unknown] ([kernel.kallsyms])", (), set()),
    ],
)
def test_advice_on_missing_names_fits_the_text(rest, options, advice):
    build("burn.c")
    imported(line(rest=rest) * 50, *options)
    said = hotbin("report", "-l").stderr
    assert set(re.findall("'sym'|import with --binary|--show-mmap-events", said)) == advice


def test_lines_are_said_to_need_the_binary():
    imported(FLAT)
    said = hotbin("report", "--by=line").stderr
    assert "does not say which build it was: app" in said and "import with --binary" in said
    assert "-g" not in said and "--image-path" not in said
    caveats = json.loads(hotbin("report", "--by=line", "--format=json").stdout)["caveats"]
    assert any("import with --binary" in line for line in caveats)
