# SPDX-License-Identifier: GPL-3.0-or-later
"""The pprof and callgrind exports, as their own tools read them."""

import gzip
import os
import pty
import re
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import addresses, build, hotbin, record, rename_symbols, report, run
from harness.consumers import callgrind_annotate, callgrind_costs, pprof, pprof_top
from harness.perf import imported

# Unlike BPF, perf does not copy enough of the stack to get past a frame of 100 KB.
SHORT_COPY = ("-g", "--capture=perf")


def export(form, *arguments):
    hotbin("export", f"--format={form}", "-o", form, *arguments)
    return form


def record_scene(scene, *flags, options=("-g",)):
    program = build("stacks.c", "-fno-optimize-sibling-calls", "-fno-builtin", *flags)
    record(program, scene, 60, options=options)
    return program


def folded_costs():
    own, inclusive = Counter(), Counter()
    for line in hotbin("export", "--format=folded").stdout.splitlines():
        stack, samples = line.rsplit(" ", 1)
        frames = stack.split(";")[1:]
        own[frames[-1]] += int(samples)
        inclusive.update(dict.fromkeys(frames, int(samples)))
    return own, inclusive


SCENES = pytest.mark.parametrize(
    "scene, options, expected",
    [
        ("plain", (), "spin"),
        ("sorting", ("-g",), "compare"),
        ("deep", ("-g",), "descend"),
        ("frame_100k", SHORT_COPY, "[truncated]"),
    ],
)


@SCENES
def test_pprof_agrees_on_every_function(scene, options, expected):
    record_scene(scene, options=options)
    own, inclusive = folded_costs()
    assert inclusive[expected]
    assert pprof_top(export("pprof")) == {name: (own[name], inclusive[name]) for name in inclusive}
    assert sum(ns for ns, _ in pprof_top("pprof", column="cpu").values()) == report().period()


@SCENES
def test_callgrind_agrees_on_every_function(scene, options, expected):
    record_scene(scene, options=options)
    own, inclusive = folded_costs()
    assert {name: sum(costs) for name, costs in callgrind_costs(export("callgrind")).items()} == own
    costs = callgrind_costs("callgrind", "--inclusive=yes")
    costs.pop("[root]", None)
    assert costs[expected] == [inclusive[expected]] and set(costs) == set(inclusive)
    for name, namesakes in costs.items():  # One may call another, as with clock_gettime.
        assert max(namesakes) <= inclusive[name] <= sum(namesakes), name
    assert (
        sum(map(sum, callgrind_costs("callgrind", column="cpu_clock").values()))
        == report().period()
    )


@pytest.mark.parametrize("flags", [("-pie", "-fPIE"), ("-no-pie",)], ids=["pie", "fixed"])
def test_pprof_needs_no_binary(flags):
    before = time.time()
    program = record_scene("plain", *flags)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    starts = addresses(program)
    export("pprof")
    os.remove(program)
    raw = pprof("pprof", "-raw")

    assert "samples/count cpu/nanoseconds[dflt]" in raw
    assert re.search(
        rf"^1: \S+ {re.escape(program)} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw, re.M
    )
    assert time.strftime("Time: %Y-", time.localtime(before)) in raw and "Duration: " in raw
    hits = re.findall(r"(0x\w+) M=1 spin \S+/burn.h:[1-9].*\n +alpha \S+/stacks.c:[1-9]", raw)
    end = min(start for start in starts.values() if start > starts["alpha"])
    assert hits and all(starts["alpha"] <= int(hit, 16) < end for hit in hits)


def test_pprof_selects_by_label():
    record_scene("threads", options=("-g", "--separate-thread"))
    threads = report(by="pid,tid,comm")
    export("pprof")
    assert len(threads.values("tid")) == 3
    for key in "pid", "tid", "comm":
        value = max(threads.values(key))
        rows = pprof_top("pprof", f"-tagfocus={key}={value}")
        assert sum(own for own, _ in rows.values()) == threads.samples(**{key: value})


def test_pprof_keeps_the_label_of_cpu_0():
    imported("".join(f"app 7 [00{cpu}] 1.0: 1 cpu-clock: 10 f{cpu} (/app)\n" for cpu in (0, 1)))
    export("pprof")
    assert set(pprof_top("pprof", "-tagfocus=cpu=0")) == {"f0"}


def test_each_event_has_its_own_columns():
    events = "-e", "cpu-clock:200000", "-e", "page-faults:1"
    record(build("burn.c"), 30, sampling=events)
    profile = report(by="event")
    export("pprof")
    export("callgrind")
    assert "cpu-clock/nanoseconds[dflt] page-faults_samples/count page-faults/count" in pprof(
        "pprof", "-raw"
    )
    for event in "cpu-clock", "page-faults":
        column = f"{event}_samples"
        rows = pprof_top("pprof", column=column)
        costs = callgrind_costs("callgrind", column=column.replace("-", "_"))
        assert sum(own for own, _ in rows.values()) == profile.samples(event=event) > 0
        assert sum(map(sum, costs.values())) == profile.samples(event=event)


def test_callgrind_puts_a_call_on_its_line():
    program = record_scene("plain")
    text = callgrind_annotate(export("callgrind"))
    assert re.search(r" plain\(void\)\n.*\n.*alpha\(duration\);\n.*=> .*:alpha", text)
    assert f"burn.h:spin [{program}]" in text


def test_callgrind_keeps_namesakes_apart():
    first, second = build("burn.c", name="first"), build("burn.c", name="second")
    record(first, 20, 0, second, 40)
    costs = callgrind_costs(export("callgrind", "--no-inline"))
    profile = report()
    assert sorted(costs["alpha"]) == sorted(
        profile.samples(image=image, symbol="alpha") for image in (first, second)
    )


def test_warnings_travel_with_the_export():
    record_scene("frame_100k", options=SHORT_COPY)
    said = hotbin("export", "--format=pprof", "-o", "pprof").stderr.splitlines()
    comments, notes = pprof("pprof", "-comments"), callgrind_annotate(export("callgrind"))
    assert said
    for line in said:
        assert line.split(": ", 1)[1] in comments and line.split(": ", 1)[1] in notes


def test_awkward_names_stay_text():
    names = {
        '<a>&"]]></script>': None,
        "=a;b": None,
        "(1) f(int)": None,
        "red\x1b[31m": r"red\x1b[31m",
        "two\nfn=lines": r"two\x0afn=lines",
        "bad\udcff": r"bad\xff",
    }
    program = build("many.c", name="=<&\x1b[2J\n\udcff")
    rename_symbols(program, names)
    record(program, 10, "<\x1b[1m\n\udcfe", options=["-g"])
    shown = {safe or name for name, safe in names.items()}

    assert shown <= set(pprof_top(export("pprof")))
    assert shown <= set(callgrind_costs(export("callgrind"), "--inclusive=yes"))
    raw = pprof("pprof", "-raw")
    assert r"<\x1b[1m\x0a\xfe" in raw
    assert all(line.isprintable() for line in (raw + Path("callgrind").read_text()).split("\n"))
    assert gzip.decompress(Path("pprof").read_bytes()).count(b"=a;b") == 1
    assert Path("callgrind").read_text().count("=a;b") == 1


def test_pprof_is_kept_off_a_terminal():
    record(build("burn.c"), 10)
    ours, theirs = pty.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        assert "-o" in hotbin("export", "--format=pprof", stdout=terminal, status=2).stderr
