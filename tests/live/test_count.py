# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin count, against programs whose events are known."""

import contextlib
import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from harness import assert_refused, build, hotbin, needs, ordinary_user, require_sampling
from harness.attaching import Background
from harness.places import HOTBIN

FAULTS = 20000
START_UP = 1000  # more faults than it takes to start a few programs


@pytest.fixture(autouse=True)
def _perf_events(scratch):
    require_sampling()


def counts(*arguments):
    return [row["count"] for row in json.loads(count("--json", *arguments).stdout)["counts"]]


def count(*arguments, **options):
    return hotbin("count", *arguments, **options)


@contextlib.contextmanager
def counting(*arguments):
    with Background(HOTBIN, "count", "-V", "--json", "-e", "page-faults", *arguments) as counter:
        assert any("counting with" in line for line in counter.stderr)
        yield counter


def rows_of(counter, status=0):
    output = counter.communicate(timeout=30)[0]
    assert counter.returncode == status
    return json.loads(output)["counts"]


def test_page_faults_are_exact():
    program = build("faults.c")
    few, many = (counts("-e", "page-faults", program, 0, n)[0] for n in (1, FAULTS + 1))
    assert many - few == pytest.approx(FAULTS, abs=20)


def test_each_sleep_is_a_context_switch():
    require_sampling("kernel")
    script = (
        "import resource, time\n"
        "for _ in range(200): time.sleep(0.0005)\n"
        "usage = resource.getrusage(resource.RUSAGE_SELF)\n"
        "print(usage.ru_nvcsw + usage.ru_nivcsw)"
    )
    result = count("-b", "-f", "out", "-e", "context-switches", sys.executable, "-c", script)
    switches = int(Path("out").read_text().split(",")[1])
    assert switches == pytest.approx(int(result.stdout), rel=0.15)
    assert switches >= 150


def test_cpu_clock_is_the_cpu_time_of_all_threads():
    (nanoseconds,) = counts("-e", "cpu-clock", build("tasks.c"), "threads", 50, 3)
    assert 140 < nanoseconds / 1e6 < 225


def test_the_layout_is_ocounts():
    assert re.fullmatch(
        r"\nEvents were actively counted for [\d.]+ (nano)?seconds\.\n"
        r"Event counts \(actual\) for \S*faults\S*:\n"
        r"\tEvent +Count {20}% time counted\n\tpage-faults\S* +20,\d{3} {19}100\.00\n",
        count("-e", "page-faults", build("faults.c"), 0, FAULTS).stdout,
    )


@pytest.mark.parametrize(
    "command, status",
    [
        (["sh", "-c", "exit 42"], 42),
        (["sh", "-c", "kill -9 $$"], 137),
        (["./no"], 127),
        (["/"], 126),
    ],
)
def test_the_commands_status_is_passed_on(command, status):
    assert bool(count(*command, status=status).stdout) == (command[0] == "sh")


def test_with_a_file_the_streams_are_the_commands():
    Path("out").write_text("old\n" * 1000)
    result = count("-f", "out", "--json", "sh", "-c", "cat", 'a"\\\x1b', input="text")
    assert result.stdout == "text"
    assert json.loads(Path("out").read_text())["command"][3] == 'a"\\\\x1b'


def test_a_failure_of_ours_is_125_and_loses_nothing():
    assert_refused(count("-f", "no/out", "touch", "ran", status=125), "no/out")
    Path("out").write_text("old")
    assert_refused(count("-f", "out", "-e", "page-fault-s", "touch", "ran", status=2), "fault-s")
    for name in "out", "new":
        count("-f", name, "./absent", status=127)
    assert Path("out").read_text() == "old"
    assert not Path("ran").exists() and not Path("new").exists()
    assert "No space" in count("-f", "/dev/full", "true", status=125).stderr


@pytest.mark.parametrize("option, faults", [("-p", 2 * FAULTS), ("-r", 0)])
def test_later_children_count_once_for_a_process_and_not_for_a_thread(option, faults):
    work = f"{build('faults.c')} 0 {FAULTS}"
    with Background("sh", "-c", f"read go; {work}; (sleep 0.2; {work}) &") as target:
        with counting("-t", option, f"{target.pid},{target.pid}") as counter:
            target.communicate("go\n", 30)
            (row,) = rows_of(counter)
    assert row["tid"] == target.pid
    assert faults <= row["count"] < faults + START_UP


def test_a_child_that_is_also_named_counts_once():
    inner = f"echo $$; read go; exec {build('faults.c')} 0 {FAULTS}"
    with Background("sh", "-c", f"sh -c '{inner}'; true") as target:
        child = int(target.stdout.readline())
        with counting("-t", "-p", f"{target.pid},{child}") as counter:
            target.communicate("go\n", 30)
            faults = {row["tid"]: row["count"] for row in rows_of(counter)}
    assert faults.keys() == {target.pid, child}
    assert FAULTS <= faults[child] <= sum(faults.values()) < FAULTS + START_UP


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_prints_the_counts(number):
    with Background("cat") as target, counting("-p", target.pid) as counter:
        counter.send_signal(number)
        assert rows_of(counter)[0]["count"] < START_UP
        assert target.poll() is None


def test_a_signal_goes_on_to_the_command():
    with counting("sleep", 60) as counter:
        counter.terminate()
        assert len(rows_of(counter, 128 + signal.SIGTERM)) == 1


def test_intervals_add_up_to_the_whole():
    output = count("--json", "-i", 20, "-e", "page-faults", build("faults.c"), 60, FAULTS).stdout
    parts = [json.loads(line)["counts"][0]["count"] for line in output.splitlines()]
    assert len(parts) > 1
    assert FAULTS <= sum(parts) < FAULTS + START_UP


def test_counting_stops_after_so_many_intervals():
    with Background("cat") as target:
        output = count("-b", "-i", "10:3", "-e", "page-faults", "-p", target.pid).stdout
    assert re.fullmatch(r"(\ntimestamp,\d+\.\d\npage-faults\S*,\d+,100\.00\n){3}", output)


def test_each_cpus_clock_runs_for_the_duration():
    needs.system_wide.require()
    result = count("--json", "-sc", "-e", "cpu-clock", "--duration", 0.2)
    sheet = json.loads(result.stdout)
    assert len(sheet["counts"]) == os.sysconf("SC_NPROCESSORS_ONLN")
    for row in sheet["counts"]:
        assert row["count"] == pytest.approx(sheet["elapsed_ns"], rel=0.3)
    cpu = sheet["counts"][-1]["cpu"]
    assert re.match(rf"\n{cpu},[^\n]*\n\Z", count("-bcC", cpu, "--duration", 0.01).stdout)


@needs.default_paranoia.mark
def test_an_ordinary_user_is_told_what_is_out_of_reach():
    user = ordinary_user()
    user.require_sampling()
    assert_refused(user.run("count", "-s", "--duration", 0.01, status=1), "perf_event_paranoid")
    result = user.run("count", "-b", "-e", "context-switches", "sleep", 0.01)
    assert result.stdout.endswith(",,Event not counted\n")
    assert "perf_event_paranoid" in result.stderr


@pytest.mark.parametrize(
    "arguments, phrase",
    [
        ("", "nothing to count"),
        ("-p 1 true", "cannot be used with"),
        ("-t true", "--separate-thread needs"),
        ("-c true", "--separate-cpu needs"),
        ("-C 0 true", "add --system-wide"),
        ("-i 0 true", "MS in"),
        ("-i 5: true", "N in"),
        ("-r x", "list of ids"),
    ],
)
def test_wrong_usage_is_explained(arguments, phrase):
    assert_refused(count(*arguments.split(), status=2), phrase)


@pytest.mark.parametrize("spec", ["page-faults:0:0:1", "page-faults:0x0:0", "page-faults:9:0:0:1"])
def test_ocounts_events_have_no_count_and_keep_their_spelling(spec):
    output = count("-b", "-e", spec, build("faults.c"), 0, FAULTS).stdout
    assert re.fullmatch(rf"\n{spec},20\d{{3}},100\.00\n", output)
