# SPDX-License-Identifier: GPL-3.0-or-later
"""record --raw and -l. The raw file lets perf judge the very samples that hotbin took."""

import os
import signal
import stat
from pathlib import Path

import pytest
from harness import assert_refused, build, hotbin, needs, record, report
from harness.attaching import puppet, watching
from harness.perf import assert_agrees_with_perf, counts_of, perf_script
from harness.stacks import MAIN, Stacks

RAW = ("--raw", "perf.data")
now_and_lazily = pytest.mark.parametrize("lazy", [(), ("-l",)], ids=["now", "lazy"])


def unwound_by_perf():
    """The samples in alpha whose stacks perf follows to the start."""
    chains = [chain.split()[1::2] for chain in perf_script("-F", "ip,sym").split("\n\n")]
    return sum(chain[:1] == ["alpha"] and "_start" in chain for chain in chains)


def assert_all_agree(program):
    """The session, perf's reading of the raw file, and the import of that file."""
    live = report()
    assert_agrees_with_perf(live, program)
    hotbin("import", "-d", "again", "perf.data")
    expected = counts_of(live)
    if not needs.kernel_addresses.is_met():
        # The raw file then has no record of the kernel, so the import cannot identify the vDSO.
        for row in live.select(image="[vdso]"):
            if row["symbol"]:
                expected["[vdso]", None] += expected.pop(("[vdso]", row["symbol"]))
    assert counts_of(report("--session-dir=again")) == expected


@now_and_lazily
def test_command(lazy):
    program = build("burn.c")
    record("sh", "-c", f"{program} 20 40; true", options=(*RAW, *lazy))
    assert_all_agree(program)
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600


@now_and_lazily
def test_running_process(lazy):
    with puppet() as process, watching("--pid", process.pid, *RAW, *lazy) as collector:
        process.order("alpha", 40)
        collector.finish(signal.SIGINT)
    assert_all_agree(os.path.abspath("puppet"))


@needs.x86_64.mark
@now_and_lazily
def test_stacks(lazy):
    program = build("burn.c")
    record(program, 30, options=("-g", *RAW, *lazy))
    assert_all_agree(program)
    whole = Stacks("--no-inline").assert_callers("alpha", MAIN)
    assert unwound_by_perf() == pytest.approx(whole, abs=2)


@needs.x86_64.mark
def test_stacks_of_a_running_process():
    with puppet() as process, watching("--pid", process.pid, "-g", *RAW) as collector:
        process.order("alpha", 30)
        collector.finish(signal.SIGINT)
    assert unwound_by_perf() == pytest.approx(report().samples(symbol="alpha"), abs=2)
    assert_all_agree(os.path.abspath("puppet"))


def test_lazy_conversion_leaves_only_the_session():
    record(build("burn.c"), 40, 80, options=["-l"])
    report().assert_shares({"alpha": 1, "beta": 2})
    assert sorted(os.listdir()) == ["burn", "hotbin_data"]
    assert [name for name in os.listdir("hotbin_data") if name[0] != "."] == ["current"]


def test_unwritable_raw_file_is_refused_before_the_command_runs():
    result = record("touch", "ran", options=("--raw", "absent/perf.data"), status=None)
    assert result.returncode and not os.path.exists("ran")
    assert_refused(result, "absent")


def test_a_mistyped_command_leaves_the_raw_file_as_it_was():
    record("./absent", options=RAW, status=127)
    assert not os.listdir()

    earlier = b"an earlier recording" * 50_000
    Path("perf.data").write_bytes(earlier)
    record("./absent", options=RAW, status=127)
    assert Path("perf.data").read_bytes() == earlier

    record("true", options=RAW)
    assert b"earlier" not in Path("perf.data").read_bytes()
    assert stat.S_IMODE(os.stat("perf.data").st_mode) == 0o600
