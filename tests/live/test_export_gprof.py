# SPDX-License-Identifier: GPL-3.0-or-later
"""gmon.out, as gprof reads it."""

import os
import pty
import re
from pathlib import Path

import pytest

from harness import (
    addresses,
    build,
    hotbin,
    needs,
    record,
    rename_symbols,
    report,
    require_tools,
    run,
)
from harness.places import BUILD


def gprof(program, *options):
    require_tools("gprof")
    return run("gprof", "--brief", *options, program).stdout


def flat(program):
    """Each function's own samples."""
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\S+)$", gprof(program, "-p"), re.MULTILINE)
    assert len({name for _, name in rows}) == len(rows)
    return {name: float(samples) for samples, name in rows if float(samples)}


def export():
    hotbin("export", "--format=gprof", "-o", "gmon.out")


@pytest.mark.parametrize("bits", [(), ("-m32",)])
@pytest.mark.parametrize("placement", [("-fPIE", "-pie"), ("-no-pie",)])
def test_gprof_agrees_on_functions_and_callers(placement, bits):
    if bits:
        needs.programs_32_bit.require()
    program = build("callback.c", *placement, *bits)
    record(program, 40, options=["-g"])
    export()

    own = flat(program)
    assert own["alpha"] == report().samples(symbol="alpha")
    assert not [name for name in own if "decoy" in name]

    graph = gprof(program, "-q")
    shares = {
        name: float(percent)
        for percent, name in re.findall(r"^\[\d+\] +([\d.]+) .* (\w+) \[\d+\]$", graph, re.M)
    }
    assert shares["main"] > 97
    assert shares["directly"] == pytest.approx(75, abs=10)
    assert shares["compare"] == pytest.approx(25, abs=10)


def import_addresses(program, counts):
    Path("ips").write_text("".join(f"{at:16x}\n" * count for at, count in counts.items()))
    hotbin("import", "--binary", program, "ips")
    export()


def test_no_bin_overflows_and_no_range_is_lost():
    program = build("burn.c", "-no-pie", "-falign-functions=8192")
    start = addresses(program)
    import_addresses(program, {start["alpha"]: 140_000, start["beta"]: 3})
    assert flat(program) == {"alpha": 140_000, "beta": 3}


def test_neighbours_do_not_share_a_bin():
    program = build("burn.c", "-no-pie", "-Os")
    listing = run("nm", "-S", program).stdout
    rows = re.findall(r"^(\w+) (\w+) [tT] (alpha|beta|decoy\w+)$", listing, re.MULTILINE)
    starts = {name: int(start, 16) for start, _, name in rows}
    lasts = {int(start, 16) + int(size, 16) - 1: 2 for start, size, _ in rows}
    import_addresses(program, {**dict.fromkeys(starts.values(), 1), **lasts})
    assert flat(program) == dict.fromkeys(starts, 3)


def test_opgprof_writes_gmon_out_whatever_the_names():
    program = build("many.c", name="a<\x1b\n;")
    rename_symbols(program, ['<>&"', "a\nb", "\x1b[31m", os.fsdecode(b"\xff")])
    record(program, 10, options=["--session-dir=oprofile_data"])
    result = run(BUILD / "compat" / "opgprof")
    assert result.stdout == "" and "\x1b" not in result.stderr
    assert flat(program)["hot7"] == report("--session-dir=oprofile_data").samples(symbol="hot7")
    assert "hot7" in gprof(program)


def test_a_terminal_gets_no_binary_data():
    record(build("burn.c"), 10)
    ours, theirs = pty.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        assert "-o" in hotbin("export", "--format=gprof", stdout=terminal, status=2).stderr
