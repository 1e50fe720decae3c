# SPDX-License-Identifier: GPL-3.0-or-later
"""Files whose section headers were removed are read through their program headers."""

import re
import struct
from pathlib import Path

import pytest
from harness import exact, hotbin, needs, report, require_tools, run
from harness.stacks import MAIN, Stacks


def remove_section_headers(path):
    """Zeroes e_shoff, e_shnum and e_shstrndx, as sstrip does."""
    content = bytearray(Path(path).read_bytes())
    word, offset_at, count_at = ("Q", 40, 60) if content[4] == 2 else ("I", 32, 48)
    struct.pack_into(f"<{word}", content, offset_at, 0)
    struct.pack_into("<HH", content, count_at, 0, 0)
    Path(path).write_bytes(content)


def stubs_called(function):
    return set(re.findall(r"<(\w+@plt)>", hotbin("annotate", "-a", "-i", function).stdout))


@needs.x86_64.mark
@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,--hash-style=gnu",
        "-Wl,--hash-style=sysv -no-pie",
        "-fcf-protection -Wl,-z,ibtplt,-z,now",
        "-fuse-ld=lld",
        "-fuse-ld=gold",
        "-m32",
    ],
)
def test_names_stacks_and_plt_stubs(flags):
    if "-m32" in flags:
        needs.programs_32_bit.require()
    if "lld" in flags:
        require_tools("ld.lld")
    program = exact.build("sectionless.c", "-rdynamic", *flags.split())
    remove_section_headers(program)
    exact.record(program, options=["-g", "--stack-size=2048"])

    profile = report()
    profile.assert_faults(50, symbol="exported", image=program)
    assert not profile.select(symbol="decoy_before") and not profile.select(symbol="hidden")
    Stacks().assert_callers("exported", "_start;.*;main" if "-m32" in flags else MAIN)
    assert stubs_called("exported") == {"getppid@plt"}


def test_the_build_id_finds_the_debug_file():
    program = exact.build("sectionless.c", "-Wl,--build-id=0x0123456789")
    Path("debug/.build-id/01").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, "debug/.build-id/01/23456789.debug")
    run("strip", program)
    remove_section_headers(program)
    exact.record(program)

    assert not report().select(symbol="hidden")
    report("--image-path", "debug").assert_faults_by("symbol", {"exported": 50, "hidden": 30})
