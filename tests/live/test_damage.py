# SPDX-License-Identifier: GPL-3.0-or-later
"""Sessions that are cut or damaged, and collectors that are killed."""

import os
import random
import re
import shlex
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import Profile, assert_refused, bpf, build, hotbin, java, needs, record, report
from harness import start_recording
from harness.attaching import Background, wait_until
from harness.sessions import make_current, stored
from test_mishaps import has_ended

# The samples up to each chunk of 1/appended. Its two runs end with the second and the fourth.
PREFIXES = [1, 3, 7, 15]
KILLS = 50

# For each of four kinds of recording. These kills come later, and so take longer.
SLOW_KILLS = int(os.environ.get("HOTBIN_SLOW_KILLS", 2))


def read(content):
    """How many samples a report finds in these bytes, and whether it calls them complete."""
    make_current(content)
    result = hotbin("report", "--format=json", status=None)
    if result.returncode:
        assert result.returncode == 1
        assert_refused(result, "hotbin_data/current")
        return 0, False
    profile = Profile(result.stdout)
    assert profile.complete or re.search("incomplete|damaged", hotbin("report").stderr)
    return profile.samples(), profile.complete


def test_a_cut_gives_a_prefix_and_a_warning():
    """The unit tests of the format try every length and every bit."""
    whole = stored("1/appended")
    outcomes = [read(whole[:size]) for size in reversed(range(len(whole), -1, -15))]
    found = [samples for samples, _ in outcomes]
    assert found == sorted(found)
    assert set(found) == {0, *PREFIXES}
    assert outcomes[-1] == (15, True)
    # A file that ends just where the first run does is a whole session.
    assert [samples for samples, is_complete in outcomes[:-1] if is_complete] in ([], [3])


def test_a_flipped_byte_counts_as_a_cut_before_it():
    whole = stored("1/appended")
    chance = random.Random(1)
    for position in range(0, len(whole), 31):
        damaged = bytearray(whole)
        damaged[position] ^= chance.randrange(1, 256)
        assert read(damaged) == (read(whole[:position])[0], False), position


def kill_at_random(chance, program, options, seconds=(0, 0.06)):
    with start_recording(program, 1000, options=options) as collector:
        time.sleep(chance.uniform(*seconds))
        os.killpg(collector.pid, signal.SIGKILL)
        collector.communicate()
        assert collector.returncode == -signal.SIGKILL


def sessions():
    return {path.name: path.read_bytes() for path in Path("hotbin_data").glob("[!.]*")}


@pytest.mark.parametrize("options", [(), ("-g",)], ids=["flat", "stacks"])
def test_a_killed_collector_keeps_the_last_session(options):
    chance, program, old = random.Random(len(options)), build("burn.c"), stored("1/flat")
    for _ in range(KILLS):
        make_current(old)
        Path("hotbin_data/previous").unlink(missing_ok=True)
        kill_at_random(chance, program, options)
        assert old in sessions().values()


def test_a_killed_append_keeps_all_that_came_before():
    chance, program = random.Random(2), build("burn.c")
    make_current(stored("1/appended"))
    before = report(whole=False)
    for _ in range(KILLS):
        kill_at_random(chance, program, ["--append"])
        after = report(whole=False)
        assert after.samples() >= before.samples()
        assert after.samples(symbol="parse") == 11
        before = after

    record(program, 10, options=["--append"])
    assert report(whole=False).samples(symbol="alpha") > before.samples(symbol="alpha")


def test_a_killed_rotation_keeps_every_finished_session():
    chance, program = random.Random(3), build("burn.c")
    record(program, 120, options=["--rotate=0.1"])
    series = {}
    for _ in range(KILLS):
        kill_at_random(chance, program, ["--rotate=0.1"], (0.08, 0.14))
        now = {name: content for name, content in sessions().items() if name[0].isdigit()}
        assert series.items() <= now.items()
        series = now

    assert len(series) > 1
    for name in series:
        hotbin("report", "--format=json", f"session:{name}")


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


@needs.unwinding.mark
@pytest.mark.parametrize("mode", ["-g", "--wall"])
def test_a_kill_amid_python_and_java_loses_nothing_and_leaves_nothing(capture, mode):
    if (capture, mode) == ("bpf", "--wall"):
        needs.bpf_waits.require()
    python = shlex.join([sys.executable, "-ISc", "import time; sum(range(10**6)); time.sleep(.1)"])
    jvm = shlex.join(java.command(None, flags=["-XX:-UsePerfData"]))
    loop = f"while [ ! -e enough ]; do {python}; {jvm} </dev/null; done"
    chance, before = random.Random(mode + capture), 0

    with Background("sh", "-ec", loop) as workload:
        options = mode, "--append", "--pid", workload.pid
        record(options=[*options, "--duration=0.1"], sampling=())
        for _ in range(SLOW_KILLS):
            with start_recording(options=options, sampling=()) as collector:
                time.sleep(chance.uniform(0, 1.5))
                collector.send_signal(signal.SIGSTOP)
                os.waitpid(collector.pid, os.WUNTRACED)
                objects, helpers = bpf.objects(collector.pid), children(collector.pid)
                written = report(whole=False).samples()
                collector.kill()
                assert collector.wait() == -signal.SIGKILL

            wait_until(lambda: all(map(has_ended, helpers)))
            wait_until(lambda: not any(bpf.exists(*each) for each in objects))
            assert report(whole=False).samples() == written >= before
            before = written
        Path("enough").touch()
        workload.finish()

    record("true", options=[mode, "--append"], sampling=())
    assert report(whole=False).samples() >= before
