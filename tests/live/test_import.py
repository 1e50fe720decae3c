# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin import on what the real perf records."""

import csv
import os
import shutil
import struct
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import assert_refused, build, exact, hotbin, needs, report, require_sampling, run
from harness.perf import (
    assert_agrees_with_perf,
    by_image,
    counts_of,
    imported,
    perf,
    perf_counts,
    perf_record,
    perf_script,
)
from harness.places import HOTBIN, SHARED
from harness.stacks import MAIN, Stacks

DWARF = ("--call-graph", "dwarf")


def import_through_pipe():
    return run("sh", "-c", 'cat perf.data | "$0" import -', HOTBIN)


def test_public_recordings_have_perfs_counts():
    folder = SHARED / "perf-data"
    needs.perf_data.require()
    expected = {path.name: Counter() for path in folder.glob("perf.data.*")}
    with open(folder / "expected.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["file"]][row["image"]] = int(row["samples"])

    assert expected
    for name, counts in expected.items():
        hotbin("import", folder / name)
        profile = report(whole=False)
        assert by_image(counts_of(profile)) == counts, name
        assert profile.values("symbol") == {None}, name


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("options", ["", "-z", "--buildid-mmap", "-B", "-d -W --sample-cpu"])
def test_each_form_agrees_with_perf(options, pipe):
    program = build("burn.c")
    perf_record(program, 15, 30, options=options.split(), pipe=pipe)
    hotbin("import", "perf.data")
    from_file = report()
    assert_agrees_with_perf(from_file, program)

    import_through_pipe()
    assert report().rows == from_file.rows


@pytest.mark.parametrize("events", ["cpu-clock:u,task-clock:u", "{cpu-clock,task-clock}:uS"])
def test_events_stay_apart(events):
    perf_record(build("burn.c"), 40, events=("-e", events))
    hotbin("import", "perf.data")

    samples, periods = Counter(), Counter()
    for period, event in map(str.split, perf_script("-F", "period,event").splitlines()):
        samples[event[:-1]] += 1
        periods[event[:-1]] += int(period)
    rows = report(by="event").rows
    assert len(rows) == 2
    assert {row["event"]: row["samples"] for row in rows} == samples
    assert {row["event"]: row["period"] for row in rows} == periods


@needs.x86_64.mark
@pytest.mark.parametrize(
    "flags, options",
    [
        ("-fno-omit-frame-pointer -O0", ("-g",)),
        ("-fomit-frame-pointer", DWARF),
        ("-fomit-frame-pointer", (*DWARF, "-z")),
        ("-m32", DWARF),
    ],
)
def test_stacks(flags, options):
    if flags == "-m32":
        needs.programs_32_bit.require()
    program = build("burn.c", *flags.split())
    perf_record(program, 40, options=options)
    hotbin("import", "perf.data")

    stacks = Stacks("--no-inline")
    assert_agrees_with_perf(stacks.profile, program)
    stacks.assert_callers("alpha", ".*;main" if "-g" in options else MAIN)


def test_system_wide():
    needs.system_wide.require()
    program = build("burn.c")
    perf_record(program, 40, options=["-a"], events=("-e", "cpu-clock"))
    hotbin("import", "perf.data")

    profile, theirs = report(whole=False), perf_counts()
    # Another test's program may have a newline in its path, which perf_counts() would miss.
    assert profile.totals["samples"] == len(perf_script("-F", "tid").splitlines())
    assert profile.samples(image=program, symbol="alpha") == theirs[program, "alpha"] > 0


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
def test_jitdump_names_each_occupant_of_an_address(pipe):
    orders = "dump 1 0 load 0 first burn 0 30 load 0 second burn 0 60"
    perf_record(build("jit.c"), *orders.split(), options=("-k", "mono"), pipe=pipe)
    hotbin("import", "perf.data")
    report().assert_shares({"first": 1, "second": 2}, image="[jit]", tolerance=0.15)


def test_killed_writer_leaves_its_readable_part():
    program = build("burn.c")
    command = ("sh", "-c", f"{program} 150; kill -KILL $PPID")
    perf_record(*command, options=("-m", 1), status=-9)
    assert "never finished" in hotbin("import", "perf.data").stderr

    profile = report(whole=False)
    assert not profile.complete
    assert profile.samples(image=program, symbol="alpha") >= 20


@pytest.mark.parametrize("options, pipe", [((), False), ((), True), (("-z", "-m", 1), False)])
def test_cut_file_gives_more_the_longer_it_is(options, pipe):
    # The pause lets perf empty its ring even on a busy machine, so that there are several batches.
    script = '"$0" 30; sleep 0.2; "$0" 30'
    perf_record("sh", "-c", script, build("burn.c"), options=options, pipe=pipe)
    whole = Path("perf.data").read_bytes()

    # Compressed samples are a small part of the file, so some of the cuts are aimed at them.
    start, size = (0, len(whole)) if pipe else struct.unpack_from("2Q", whole, 40)
    cuts = *range(1, len(whole), len(whole) // 15), *range(start + 1, start + size, size // 15)

    counts = []
    for length in sorted({4, 8, 15, 60, 105, *cuts, len(whole)}):
        result = imported(whole[:length], status=None)
        if result.returncode:
            assert result.returncode == 1 and "cannot import input" in result.stderr
            assert not counts and not Path("hotbin_data/current").exists()
        else:
            counts.append(report(whole=False).totals["samples"])
    assert counts == sorted(counts)
    assert counts[0] < counts[-1] == sum(perf_counts().values())


@pytest.mark.parametrize("options", ["", "-B", "--buildid-mmap"])
def test_rebuilt_binary_gives_no_names_unless_vouched_for(options):
    program = build("burn.c")
    perf_record(program, 30, options=options.split())
    os.mkdir("elsewhere")
    shutil.copy(program, "elsewhere/burn")
    time.sleep(0.02)  # Files' times move in ticks.
    build("burn.c", "-DHOT=rebuilt")

    said = hotbin("import", "perf.data").stderr
    assert report().values("symbol", image=program) == {None}
    assert "--binary" in said + hotbin("report", "-l").stderr

    hotbin("import", "--binary", "elsewhere/burn", "perf.data")
    assert report().samples(image=program, symbol="alpha") >= 20
    assert "burn.c:" in hotbin("report", "-l", "-g").stdout

    said = hotbin("import", "--binary", program, "perf.data").stderr
    assert ("differs from that of the recorded" in said) == (options != "-B")
    assert report().samples(image=program, symbol="rebuilt") >= 20


@pytest.mark.parametrize("when", ["during", "after"])
@pytest.mark.parametrize("form", ["file", "file -B", "file -k mono", "pipe", "text"])
@pytest.mark.parametrize("build_id", ["none", "sha1"])
def test_binary_overwritten_in_place_gives_no_wrong_names(build_id, form, when):
    flag = f"-Wl,--build-id={build_id}"
    program = build("faults.c", flag)
    other = build("faults.c", flag, "-Dtouch=impostor", "-Wl,-z,now", name="other")
    overwrite = f"sleep 0.03; cat {other} >{program}"  # Files' times move in ticks.
    form, *options = form.split()

    def names():
        if form == "text":
            imported(perf_script("--show-mmap-events", "-F", "pid,tid,time,ip"))
        else:
            imported(Path("perf.data").read_bytes())  # A copy hides the recording's age.
        return report(whole=False).values("symbol", image=program)

    def record_with(ending):
        command = ("sh", "-c", f"{program} 0 5; {ending}")
        events = ("-e", "page-faults/period=1/u")
        perf_record(*command, events=events, options=options, pipe=form == "pipe")

    record_with(overwrite if when == "during" else "true")
    if when == "after":
        assert "touch" in names()
        run("sh", "-c", overwrite)
    assert names() == {None}


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b"\n# only a comment\n", "no samples"),
        (b"Dear reader,\nface the facts\nNote:\n", "neither"),
        (b"Usage:\n", "neither"),
        (b"step 1.5: done\n", "neither"),
        (b"\x1f\x8b\x08\0\0\0", "decompress"),
        (b"PERFILE2", "header"),
        (b"PERFILE2" + bytes(200), "header"),
        (b"PERFILE2\x10" + bytes(7), "no samples"),
        (b"2ELIFREP" + bytes(200), "big-endian"),
    ],
)
def test_bad_input_never_replaces_a_session(content, cause):
    imported("prog 7 1.000000: 1 cycles: 401000 work (/opt/prog)\n")
    before = {path: path.read_bytes() for path in Path("hotbin_data").iterdir()}
    assert_refused(imported(content, status=1), cause)
    assert {path: path.read_bytes() for path in Path("hotbin_data").iterdir()} == before


def test_recording_longer_is_advised_only_for_a_whole_recording():
    perf_record("true", events=("-e", "page-faults/period=1000000/u"), pipe=True)
    whole = Path("perf.data").read_bytes()
    assert_refused(imported(whole, status=1), "no samples", "record for longer")
    for content in whole[:-3], b"# only a comment\n":
        assert "record for longer" not in imported(content, status=1).stderr


def test_wrong_usage():
    assert_refused(hotbin("import", status=2), "one file")
    assert_refused(hotbin("import", "absent", status=1), "absent")
    assert_refused(hotbin("import", ".", status=1), "directory")
    assert_refused(hotbin("import", "--binary", "absent", "-", status=1), "--binary absent")
    closed = hotbin("import", "-", preexec_fn=lambda: os.close(0), status=1)
    assert_refused(closed, "standard input: Bad file descriptor")


def test_a_binary_that_perf_linked_into_its_cache_keeps_its_names():
    require_sampling()
    program = exact.build("burn.c")
    perf("record", "-o", "perf.data", "-e", "page-faults:u", "-c", 1, program, 50, 70)
    assert os.stat(program).st_nlink == 2
    hotbin("import", "perf.data")
    report().assert_faults_by("symbol", {"alpha": 50, "beta": 70})
