# SPDX-License-Identifier: GPL-3.0-or-later
"""Every view and export of a real `record --wall`, read by the tool that it is meant for."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import hotbin, needs, ordinary_user, record, report, require_tools, run
from harness.consumers import callgrind_costs, pprof_top
from harness.page import export, payload
from harness.places import JSON_SCHEMA, XML_SCHEMA

WORKERS = 30
NAP = 300
PROGRAM = """
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static volatile long sink;
__attribute__((noinline)) void *await_job(void *number) {
    char name[16];
    snprintf(name, sizeof(name), "worker-%ld", (long)number);
    pthread_setname_np(pthread_self(), name);
    for (;;) pause();
}
__attribute__((noinline)) void compute(void) {
    while (clock() < CLOCKS_PER_SEC / 20)
        for (int i = 0; i < 1000000; i++) sink++;
}
__attribute__((noinline)) void nap(int milliseconds) {
    usleep(milliseconds * 1000); /* the wait */
    sink++;
}
int main(int argc, char **argv) {
    pthread_t thread;
    for (long i = 0; i < atoi(argv[1]); i++) pthread_create(&thread, 0, await_job, (void *)i);
    compute();
    nap(atoi(argv[2]));
}
"""

# Whichever capture this user gets by default, and the one that everybody can have.
each_capture = pytest.mark.parametrize("capture", ["auto", "perf"])


def build_app():
    Path("app.c").write_text(PROGRAM)
    run("gcc", "-O1", "-g", "-pthread", "app.c", "-o", "app")
    return "./app"


def record_wall(*options, workers=0, nap=NAP):
    record(build_app(), workers, nap, sampling=("--wall",), options=options)


def nanoseconds(*selection):
    """The time of the stacks that the selection keeps."""
    tree = hotbin("report", "--tree", "--format=json", *selection).stdout
    return sum(row["period"] for row in json.loads(tree)["rows"])


def folded(*selection):
    lines = hotbin("export", "--format=folded", *selection).stdout.splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


@each_capture
def test_the_first_report_leads_to_the_wait(capture):
    record_wall(f"--capture={capture}", "--session-dir=my data", workers=WORKERS, nap=800)
    text = hotbin("report", "--session-dir=my data").stdout
    first, *others = text.split("most time in\n")[1].split("\n\n")[0].splitlines()
    assert re.search(r" app +\d+% nap > usleep$", first), text
    assert re.search(r" \d\d threads +worker-\* +\d+% await_job > pause$", "\n".join(others), re.M)

    tree, listing, page = map(shlex.split, re.findall(r"^  hotbin (.*)", text, re.M))
    stacks = hotbin(*tree).stdout
    assert " nap\n" in stacks and "await_job" not in stacks and "compute" not in stacks
    assert len(set(re.findall(r"worker-\d+", hotbin(*listing).stdout))) == WORKERS
    hotbin(*page)
    assert Path("wall.html").exists()


@each_capture
def test_all_formats_agree_on_the_time(capture):
    record_wall(f"--capture={capture}", "-F", 500, "--trace")
    blocked = nanoseconds("state:blocked", "-i", "nap")
    assert blocked >= 0.95e6 * NAP
    samples = blocked // 2_000_000

    assert sum(folded("state:blocked", "-i", "nap").values()) == samples
    entries = hotbin("script", "-F", "time,state", "-i", "nap").stdout.splitlines()
    entries = [entry for entry in entries if "blocked" in entry]
    assert len(entries) == samples
    half = nanoseconds(
        "state:blocked", "-i", "nap", f"--time={entries[-50].split(':')[0].strip()}-"
    )
    assert 90e6 <= half <= 100e6

    hotbin("export", "--format=pprof", "-o", "wall.pb.gz")
    assert pprof_top("wall.pb.gz", "-tagfocus=state=blocked", column="wall")["nap"][1] == blocked
    hotbin("export", "--format=callgrind", "-o", "callgrind.out", "state:blocked")
    costs = callgrind_costs("callgrind.out", "--inclusive=yes", column="wall_clock")
    assert blocked in costs["nap"]

    require_tools("xmllint")
    xml = hotbin("report", "--xml", "--callgraph").stdout
    run("xmllint", "--noout", "--schema", XML_SCHEMA, "-", input=xml)
    jsonschema = pytest.importorskip("jsonschema")
    document = json.loads(hotbin("report", "--format=json", "--by=state,symbol").stdout)
    jsonschema.validate(document, json.loads(JSON_SCHEMA.read_text()))
    assert document["capture"] in ({"perf"} if capture == "perf" else {"perf", "bpf"})


@each_capture
def test_a_wait_is_annotated_at_its_call(capture):
    record_wall(f"--capture={capture}")
    hotbin("archive", "-o", "kept")
    Path("app").unlink()
    selection = "archive:kept", "state:blocked", "-i", "nap"
    margin = r"^ *[\d.]+m?s 100.000 :"
    source = hotbin("annotate", "--source", *selection).stdout
    assert re.search(margin + r".*the wait", source, re.M), source
    assembly = hotbin("annotate", "--assembly", *selection).stdout
    assert re.search(margin + r".*\t(call|bl)\b.*usleep", assembly, re.M), assembly


def hidden_on_the_page():
    return {row["tid"] for row in json.loads(payload(export()))["threads"] if row.get("idle")}


def test_the_page_hides_idle_workers_but_no_process():
    needs.ptrace.require()
    record_wall(workers=6, nap=800)
    assert len(hidden_on_the_page()) == 6
    record("sh", "-c", "for i in 1 2 3 4 5; do sleep 0.8 & done; wait", sampling=("--wall",))
    assert not hidden_on_the_page()


def test_a_wait_in_pythons_library_is_shown_at_its_caller():
    needs.ptrace.require()
    script = "import threading\ndef await_reply(): threading.Event().wait(1.5)\nawait_reply()"
    record(sys.executable, "-IS", "-c", script, sampling=("--wall",))
    assert "% py::await_reply:<string> > py::Event.wait:" in hotbin("report").stdout


def test_gprof_gets_only_running_time():
    record_wall()
    said = hotbin("export", "--format=gprof", "-o", "gmon.out").stderr
    assert "only running time" in said
    require_tools("gprof")
    flat = run("gprof", "--brief", "-p", "app").stdout
    (own,) = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* compute$", flat, re.M)
    assert float(own) == report(by="state,symbol").samples(state="running", symbol="compute")


def test_runs_of_different_rates_compare_and_merge():
    record_wall("-F", 200, "--session-dir=old", nap=100)
    record_wall("-F", 1000, "--session-dir=new", nap=800)
    sides = "{", "--session-dir=old", "}", "{", "--session-dir=new", "}"
    rows = json.loads(hotbin("report", "--by=state", "--format=json", *sides).stdout)["rows"]
    assert {row["state"]: row["verdict"] for row in rows}["blocked"] == "grew"

    hotbin("merge", "old", "new")
    total = nanoseconds("--session-dir=old") + nanoseconds("--session-dir=new")
    assert sum(folded().values()) * 10**6 == total


def test_short_waits_of_an_ordinary_user_come_with_the_remedy():
    user = ordinary_user()
    source = "#include <unistd.h>\nint main(void) { for (int i = 0; i < 1000; i++) usleep(100); }"
    run("gcc", "-xc", "-", "-o", "dozer", input=source)
    user.record("./dozer", sampling=("--wall",), options=("--capture=perf",))

    result = user.run("report", "--tree", "state:blocked")
    assert "[no stack]" in result.stdout and "[truncated]" not in result.stdout
    assert "only waits of over about 10 ms" in result.stderr and "--capture=bpf" in result.stderr
    assert "[no stack]" in user.run("export", "--format=folded").stdout
    assert "[no stack]" in user.run("report", "--details", "--debug-info").stdout
