# SPDX-License-Identifier: GPL-3.0-or-later
"""The firefox export, as the Firefox Profiler's own command-line tool reads it."""

import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest
from harness import build, exact, hotbin, needs, record, report, run
from harness.firefox_profiler import calls, viewing, weights
from harness.perf import imported, perf_record
from harness.sessions import make_current, stored

pytestmark = needs.profiler_cli.mark

PROGRAM = """
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static volatile long sink;
static inline __attribute__((always_inline)) void compute(void) {
    while (clock() < CLOCKS_PER_SEC / 20) for (int i = 0; i < 1000000; i++) sink++; /* WORK */
}
__attribute__((noinline)) void nap(void) {
    usleep(300000); /* WAIT */
    sink++;
}
static void *help(void *unused) {
    pthread_setname_np(pthread_self(), "helper");
    for (;;) pause();
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, help, 0);
    compute();
    nap();
}
"""
LINES = {
    mark: number
    for number, line in enumerate(PROGRAM.split("\n"), 1)
    for mark in re.findall(r"/\* (\w+) \*/", line)
}


def reported(member, *selection):
    """A member of each stack's row in `report --tree`."""
    sums, stack = Counter(), []
    for row in json.loads(hotbin("report", "--tree", "--format=json", *selection).stdout)["rows"]:
        stack[row["depth"] :] = [row["symbol"] or row["location"]]
        sums[tuple(stack)] += row[member]
    return +sums


def assert_same_times(tree, *selection):
    assert weights(tree) == reported("total_period", *selection) != {}
    assert weights(tree, "selfSamples") == reported("period", *selection)


def assert_same_samples(tree, *selection):
    for ours, theirs in ("total_samples", "totalSamples"), ("samples", "selfSamples"):
        expected = {stack: n * 10**6 for stack, n in reported(ours, *selection).items()}
        assert weights(tree, theirs) == expected != {}


def find_call(tree, *last_names):
    return next(node for stack, node in calls(tree) if stack[-len(last_names) :] == last_names)


@pytest.fixture(scope="module")
def wall_session(tmp_path_factory):
    directory = tmp_path_factory.mktemp("firefox")
    (directory / "app.c").write_text(PROGRAM)
    # The lazy binder would take samples on the line WAIT that are not in usleep().
    run("gcc", "-O1", "-g", "-pthread", "-Wl,-z,now", "app.c", "-o", "app", cwd=directory)
    record(directory / "app", sampling=("--wall",), options=("--trace", "-d", directory / "data"))
    return directory / "data"


def test_a_trace_of_wall_clock_time(wall_session):
    Path("hotbin_data").symlink_to(wall_session)
    with viewing() as viewer:
        threads = viewer.threads()
        assert {(int(each["pid"]), each["tid"], each["name"]) for each in threads} == {
            (row["pid"], row["tid"], row["comm"]) for row in report(by="pid,tid,comm").rows
        }
        assert {"app", "helper"} == {each["name"] for each in threads}
        tree = viewer.tree(*threads)
        assert_same_samples(tree)
        assert find_call(tree, "main", "compute")["inlineStatus"] == "inlined"
        assert "inlineStatus" not in find_call(tree, "main", "nap")

        main = next(each for each in threads if str(each["tid"]) == each["pid"])
        viewer.run("thread", "select", main["threadHandle"])
        states = report(by="tid,comm,state")
        times = {
            state: states.period(tid=main["tid"], state=state) / 1e6
            for state in ("running", "preempted", "blocked")
        }
        categories = Counter(viewer.categories(main))
        assert categories["Blocked"] == times["blocked"] >= 250
        assert categories["Preempted"] == times["preempted"]
        # The viewer ignores the CPU time of a thread's first sample.
        assert times["running"] - main["cpuMs"] in (0, 1)
        assert categories["User"] > 0

        tree = viewer.tree()
        assert_same_times(tree, f"tid:{main['tid']}")
        handle = find_call(tree, "nap")["functionHandle"]
        source = viewer.ask("function", "annotate", handle)["srcAnnotation"]
        lines = {line["lineNumber"]: line["totalSamples"] for line in source["lines"]}
        assert source["filename"] == str(wall_session.parent / "app.c")
        assert lines[LINES["WORK"]] == find_call(tree, "compute")["totalSamples"]
        assert lines[LINES["WAIT"]] == find_call(tree, "nap", "usleep")["totalSamples"]

        markers = viewer.ask("thread", "markers", "--list", "--search=Blocked")["flatMarkers"]
        longest = max(markers, key=lambda marker: marker["duration"])
        assert 100 <= longest["duration"] <= times["blocked"] + 1e-6
        frames = viewer.ask("marker", "stack", longest["handle"])["stack"]["frames"]
        assert "usleep nap main" in " ".join(frame["name"] for frame in frames)


def test_a_range_of_the_timeline_is_that_of_a_report():
    text = "".join(
        f"app 7/7 [000] {100 + i / 100:.6f}: 10000000 cpu-clock:\n"
        f"\t{0x100 + i // 10 * 16:x} part{i // 10}+0x0 (/made/up)\n\t10 main+0x0 (/made/up)\n\n"
        for i in [*range(50), *range(80, 100)]
    )
    imported(text)
    with viewing() as viewer:
        viewer.run("zoom", "push", "0.255,0.855")
        tree = viewer.tree()
    assert_same_samples(tree, "--time=+0.255-+0.855")
    assert weights(tree)["main", "part2"] == 4e6 and weights(tree)["main", "part8"] == 6e6


def test_counts_by_the_second():
    program = exact.build("stacks.c", "-fno-optimize-sibling-calls", "-fno-builtin")
    exact.record(program, "threads", 60, options=["-g"])
    with viewing() as viewer:
        threads = viewer.threads()
        tree = viewer.tree(*threads)
        meta = viewer.ask("profile", "meta")
    assert len({thread["tid"] for thread in threads}) == 3
    assert_same_samples(tree)
    assert meta["product"].endswith(" (by the second)")
    started = datetime.fromisoformat(report(by="clock").rows[0]["clock"].replace("Z", "+00:00"))
    assert meta["startTime"] == pytest.approx(started.timestamp() * 1000, abs=1.5)


def test_an_imported_perf_data():
    perf_record(build("burn.c", "-fno-omit-frame-pointer"), 30, 30, options=["-g"])
    hotbin("import", "perf.data")
    with viewing() as viewer:
        assert_same_times(viewer.tree())


def test_an_old_flat_session_with_losses():
    make_current(stored("1/flat"))
    with viewing() as viewer:
        functions = weights(viewer.tree())
        meta = viewer.ask("profile", "meta")
    rows = json.loads(hotbin("report", "--symbols", "--format=json").stdout)["rows"]
    assert functions == {(row["symbol"] or row["location"],): row["period"] for row in rows}
    assert meta["product"] == "app --work (no times)"
    notes = [entry["value"] for entry in meta["extra"][0]["entries"]]
    assert any(note.startswith("3 samples (2.91%) lost") for note in notes)


def test_events_categories_and_awkward_names():
    name = '<a>&"\\\x1b[31m\udcff'
    imported(
        f"{name} 7/7 [000] 1.000000: 3000000 cpu-clock: 10 {name} (/made/{name})\n"
        f"{name} 7/7 [000] 1.003000: 2000000 cpu-clock: ffffffff81000010 k ([kernel.kallsyms])\n"
        f"{name} 7/7 [000] 1.004000: 1000000 cpu-clock: 7f0000000010 j (/tmp/perf-7.map)\n"
        f"{name} 7/7 [000] 1.005000: 30 page-faults: 20 many (/made/up)\n"
        f"{name} 7/7 [000] 1.006000: 10 page-faults: 30 few (/made/up)\n"
    )
    shown = r'<a>&"\\x1b[31m\xff'
    with viewing() as viewer:
        clock, faults = viewer.threads()
        assert (clock["name"], faults["name"]) == (f"{shown} (cpu-clock)", f"{shown} (page-faults)")
        assert weights(viewer.tree(clock)) == {(shown,): 1.5e6, ("k",): 1e6, ("j",): 0.5e6}
        assert weights(viewer.tree(faults)) == {("many",): 1.5e6, ("few",): 0.5e6}
        assert viewer.categories(clock) == {"User": 1.5, "Kernel": 1, "JIT": 0.5}


def test_an_empty_session_opens():
    record("true", sampling=("-e", "page-faults:1000000000"))
    with viewing() as viewer:
        assert viewer.tree()["children"] == []
