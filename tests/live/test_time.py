# SPDX-License-Identifier: GPL-3.0-or-later
"""Real recordings know when each sample was taken, to the second and by the wall clock."""

import json
import time
from datetime import datetime, timezone
from pathlib import Path

from harness import assert_refused, build, exact, hotbin, record, report
from harness.attaching import puppet
from harness.perf import perf_record


def written(moment):
    return datetime.fromtimestamp(moment, timezone.utc).isoformat()


def test_since_and_until_find_what_ran_in_rotated_sessions():
    with puppet() as target, exact.watching("-p", target.pid, "--rotate", 0.4) as collector:
        began = time.time()
        target.order("faults", 100)
        time.sleep(0.6)
        between = time.time()
        time.sleep(1.1)  # The next second's middle is then past that moment, wherever it lies.
        target.order("faults", 300)
        target.finish()
        collector.finish()

    def touches(*words):
        return report(*words, by="symbol", whole=False)

    assert len(list(Path("hotbin_data").glob("*Z"))) > 2
    touches("--until", written(between)).assert_faults(100, symbol="touch")
    touches("--since", written(between)).assert_faults(300, symbol="touch")
    touches("--since", "1h").assert_faults(400, calls=2, symbol="touch")

    rows = report("--since", "1h", "-i", "touch", by="time,clock,session", whole=False).rows
    assert rows[0]["time"] == 0 and rows[-1]["time"] >= 1
    assert rows[0]["session"] < rows[-1]["session"]
    assert began - 0.01 <= datetime.fromisoformat(rows[0]["clock"]).timestamp() <= between

    hotbin("merge", "-d", "sum", *Path("hotbin_data").glob("*Z"))
    touches("--session-dir=sum", "--since", written(between)).assert_faults(300, symbol="touch")


def test_a_wait_is_spread_over_its_seconds(capture):
    record("sleep", 2.2, options=["--wall"], sampling=())
    seconds = report(by="time", whole=False)
    assert seconds.samples(time=1) >= 995
    assert max(row["samples"] for row in seconds.rows) <= 1005


def test_a_report_says_when_it_was_recorded_and_how_busy_the_cpus_were():
    began = time.time()
    record(build("burn.c"), 100, 100)
    document = json.loads(hotbin("report", "--format=json").stdout)
    assert began - 0.01 <= datetime.fromisoformat(document["started"]).timestamp() <= time.time()
    assert 0 < document["cpu_busy_percent"] <= 100


def test_an_import_is_linked_to_the_wall_clock_only_if_perf_linked_it():
    program = build("burn.c")
    perf_record(program, 50, 50, options=["-k", "CLOCK_MONOTONIC"])
    hotbin("import", "perf.data")
    assert report("--since", "10m", "--until", "0s", whole=False).samples(image=program)

    perf_record(program, 50, 50)
    hotbin("import", "perf.data")
    assert_refused(hotbin("report", "--since", "10m", status=1), "-k CLOCK_MONOTONIC")
