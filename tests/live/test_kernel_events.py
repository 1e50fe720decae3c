# SPDX-License-Identifier: GPL-3.0-or-later
"""Events that tracefs and sysfs describe. Every mount is in a private namespace."""

import json
import re
from pathlib import Path

import pytest
from harness import build, hotbin, needs, record, report, require_sampling, run
from harness.places import HOTBIN

WRITE = "syscalls:sys_enter_write"
WRITES = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=500", "status=none")
HIDE_MOUNTS = "umount -qal -t tracefs,debugfs || true"
TRACEFS = f"{HIDE_MOUNTS}; mount -t tracefs none /sys/kernel/tracing"
DEBUGFS = f"{HIDE_MOUNTS}; mount -t debugfs none /sys/kernel/debug"
MADE_UP_PMUS = "mount --bind devices /sys/bus/event_source/devices"


def after(mounts, *arguments, **options):
    needs.tracefs.require()
    script = f'{mounts}; exec "$@"'
    return run("unshare", "--mount", "sh", "-ec", script, "sh", HOTBIN, *arguments, **options)


def counts(result):
    return {row["event"]: row for row in json.loads(result.stdout)["counts"]}


@pytest.mark.parametrize("mounts, suffix, samples", [(TRACEFS, "", 500), (DEBUGFS, ":100", 5)])
def test_a_tracepoint_samples_every_occurrence_or_every_nth(mounts, suffix, samples):
    require_sampling("kernel")
    one_cpu = "taskset -pc $(cut -d' ' -f39 /proc/self/stat) $$ >/dev/null"
    after(f"{mounts}; {one_cpu}", "record", "-e", WRITE + suffix, *WRITES)
    profile = report(by="event")
    assert (profile.samples(event=WRITE), profile.period()) == (samples, 500)


def test_a_tracepoint_in_debugfs_takes_the_modifiers_of_libpfm4():
    require_sampling("kernel")
    counted = counts(after(DEBUGFS, "count", "--json", "-e", f"{WRITE}:pinned", *WRITES))
    assert counted[f"{WRITE}:pinned"]["count"] == 500


def test_a_glob_counts_and_lists_each_match():
    require_sampling("kernel")
    glob = "syscalls:sys_e*_write"
    counted = counts(after(TRACEFS, "count", "--json", "-e", glob, *WRITES))
    expected = {WRITE: 500, "syscalls:sys_exit_write": 500}
    assert {name: row["count"] for name, row in counted.items()} == expected
    for mounts in TRACEFS, DEBUGFS:
        listed = after(mounts, "list", glob).stdout
        assert re.findall(r"^yes +(\S+)", listed, re.M) == list(expected)


def test_without_tracefs_the_error_says_how_to_mount_it():
    assert "mount -t tracefs" in after(HIDE_MOUNTS, "count", "-s", "-e", WRITE, status=2).stderr
    assert "mount -t tracefs" in after(HIDE_MOUNTS, "list", WRITE, status=1).stderr


def test_terms_and_a_name_of_ones_own():
    event = "software/config=2,name=faults,period=1/"
    record(build("faults.c"), 0, 1000, sampling=("-e", event))
    assert report(by="event,symbol").period(event="faults", symbol="touch") == 1000


def test_brief_counts_quote_a_name_with_commas():
    require_sampling()
    event = "software/config=2,config1=0/"
    assert f'\n"{event}",' in hotbin("count", "-b", "-e", event, "true").stdout


def make_uncore():
    """Two instances of a PMU that is really the kernel's software PMU, and counts page faults."""
    files = {
        "type": "1",
        "cpumask": "0",
        "format/event": "config:0-7",
        "events/reads": "event=0x02",
        "events/reads.scale": "2.5e-1",
        "events/reads.unit": "MiB",
    }
    for instance in range(2):
        for name, text in files.items():
            path = Path(f"devices/uncore_imc_{instance}", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")


def test_uncore_events_count_on_their_own_cpus_and_in_their_unit():
    require_sampling("kernel")
    make_uncore()
    event = "uncore_imc/reads/"
    result = after(MADE_UP_PMUS, "count", "-V", "--json", "-e", event, "true")
    assert "whole machine" in result.stderr and "with 2 counters" in result.stderr
    row = counts(result)[event]
    assert (row["value"], row["unit"], row["scaled"]) == (row["count"] / 4, "MiB", False)

    text = after(MADE_UP_PMUS, "count", "-sc", "-e", event, "true").stdout
    assert re.findall(rf"{event} +(\d+) +\d+\.\d\d MiB +100.00", text) == ["0"]
    listed = after(MADE_UP_PMUS, "list", "--pmu", "uncore_imc_1").stdout
    assert re.search(r"^yes +uncore_imc_1/reads/ +event=0x02; in MiB$", listed, re.M)


def test_an_alias_needs_no_pmu_before_it():
    require_sampling("kernel")
    make_uncore()
    result = after(MADE_UP_PMUS, "count", "-V", "--json", "-e", "reads", "true")
    assert "with 2 counters" in result.stderr and counts(result)["reads"]["unit"] == "MiB"


def test_perfs_option_for_the_period_is_pointed_out():
    require_sampling()
    assert "write -e EVENT:100" in hotbin("record", "-c", "100", "true", status=127).stderr


@needs.skylake_tables.mark
def test_an_energy_event_of_libpfm4_belongs_to_no_thread():
    Path("devices/power").mkdir(parents=True)
    Path("devices/power/type").write_text("99\n")
    Path("devices/power/cpumask").write_text("0\n")
    setup = f"{MADE_UP_PMUS}; export LIBPFM_ENCODE_INACTIVE=1"
    refused = after(setup, "record", "-e", "rapl::RAPL_ENERGY_PKG", "true", status=2)
    assert "belongs to no thread" in refused.stderr
