# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording meets more files than it may have open, and still names their code."""

import resource
import time
from pathlib import Path

import pytest
from harness import build, hotbin, needs, report, run, start_recording

COUNT = 150
SPARE = 48
FAULTS = ["-e", "page-faults:1"]


def record_with_few_descriptors(kind, spare, is_done, options=()):
    """Lets the collector open `spare` more files than it has open when the program starts."""
    command = [build("many_files.c", "-ldl"), kind, COUNT]
    with start_recording(*command, sampling=FAULTS, options=options) as recording:
        assert recording.stdout.readline() == "ready\n"
        limit = len(list(Path(f"/proc/{recording.pid}/fd").iterdir())) + spare
        resource.prlimit(recording.pid, resource.RLIMIT_NOFILE, (limit, limit))
        recording.stdin.write("\n")
        recording.stdin.flush()

        deadline = time.monotonic() + 20
        while not is_done() and time.monotonic() < deadline:
            time.sleep(0.1)
        children, _ = recording.communicate()
    for pid in children.split():
        Path(f"/tmp/perf-{pid}.map").unlink()


def build_libraries():
    """Copies of one library, each with a build id of its own."""
    Path("touch.c").write_text("void touch(char *page) { *page = 1; }")
    run("gcc", "-shared", "-fPIC", "-Wl,--build-id=0x0123456789abcdef", "touch.c", "-o", "touch.so")
    content = Path("touch.so").read_bytes()
    for number in range(COUNT):
        own = content.replace(bytes.fromhex("0123456789abcdef"), b"%8d" % number)
        Path(f"{number}.so").write_bytes(own)


def all_are_named():
    rows = hotbin("report", "--by=symbol", "--format=csv", "-i", "touch", status=None).stdout
    return rows.count("\ntouch,1,") == COUNT


@pytest.mark.parametrize("spare", [SPARE, 20])
def test_more_libraries_than_descriptors(spare):
    build_libraries()
    record_with_few_descriptors(
        "libraries", spare, all_are_named, options=["-g", "--stack-size=2048"]
    )
    assert report().samples(symbol="touch") == COUNT
    assert ";main;call_library;touch 150" in hotbin("export", "--format=folded").stdout


@needs.x86_64.mark
def test_more_perf_maps_than_descriptors():
    record_with_few_descriptors("maps", SPARE, all_are_named)
    assert report().samples(image="[jit]", symbol="touch") == COUNT


@needs.x86_64.mark
def test_the_runtime_is_not_blamed_when_descriptors_run_out():
    def warnings():
        return hotbin("report", "-l", status=None).stderr

    record_with_few_descriptors("maps", 0, lambda: "[anon]" in warnings())
    assert "ran out of file descriptors" in warnings()
    assert "no runtime named" not in warnings()
