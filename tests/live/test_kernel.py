# SPDX-License-Identifier: GPL-3.0-or-later
"""Code in the running kernel: BPF programs, and names and lines from a vmlinux."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    addresses,
    assert_refused,
    build,
    hotbin,
    needs,
    record,
    report,
    require_sampling,
    run,
)

READ_ZEROES = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000")


def kernel_text_size():
    require_sampling("kernel")
    marks = re.findall(r"^(\w+) \w _e?text$", Path("/proc/kallsyms").read_text(), re.MULTILINE)
    if len(marks) != 2 or marks[0] == marks[1]:
        pytest.skip("the kernel hides its addresses")
    return int(marks[1], 16) - int(marks[0], 16)


def build_filters():
    kernel_text_size()
    needs.bpf_jit.require()
    program = build("bpf.c")
    needs.bpf.require()
    return program


def samples_in_filter(profile, name):
    rows = profile.select(image="[bpf]")
    return sum(row["samples"] for row in rows if row["symbol"].endswith(f"_{name}"))


def test_bpf_programs_in_turn_get_their_own_samples():
    record(build_filters(), 200, "first", "second")
    profile = report()
    for name in "first", "second":
        assert 0.15 < samples_in_filter(profile, name) / profile.samples() < 0.6


def test_a_bpf_program_that_was_there_before_is_named():
    command = [build_filters(), "200", "-", "early"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == b"loaded\n"
        release = f"echo >/proc/{target.pid}/fd/0; sleep 0.6"
        record("sh", "-c", release, options=["--system-wide"])
    profile = report(by="pid,image,symbol", whole=False)
    assert samples_in_filter(profile, "early") > 0.3 * profile.samples(pid=target.pid)


def running_build_id():
    notes = Path("/sys/kernel/notes").read_bytes()
    note = re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.DOTALL)
    if not note:
        pytest.skip("the kernel has no build id")
    return note[1].hex()


def link_vmlinux(build_id, assembly):
    Path("k.s").write_text(assembly)
    flags = f"-Wl,-e,_text,--build-id=0x{build_id}"
    run("cc", "-g", "-nostdlib", "-static", flags, "-o", "vmlinux", "k.s")


def make_vmlinux(build_id, size):
    """All of its code is one function, on one line, and linked at an address of its own."""
    link_vmlinux(
        build_id,
        '.file 1 "/made/up.c"\n.text\n.globl _text\n_text:\n.type everything, STT_FUNC\n'
        f"everything:\n.loc 1 42\nnop\n.skip {size}\n.size everything, . - everything\n",
    )


def test_vmlinux_gives_names_and_lines_while_it_is_the_kernels():
    make_vmlinux(running_build_id(), kernel_text_size())
    record(*READ_ZEROES, options=["-k", "vmlinux"])
    profile = report(by="image,symbol,line")
    on_line = profile.samples(symbol="everything", line="/made/up.c:42")
    assert on_line > 0.9 * profile.samples(image="[kernel]")

    hotbin("archive", "-o", "packed")
    make_vmlinux("12345678", 1)
    assert report("archive:packed", by="line").samples(line="/made/up.c:42") == on_line
    assert "/made/up.c:42" not in report(by="line").values("line")
    refused = hotbin("record", "-k", "vmlinux", "true", status=125)
    assert_refused(refused, "its build id is 12345678", running_build_id())


def test_the_kernel_is_annotated_from_its_vmlinux():
    pages = kernel_text_size() // 4096 + 1
    page = "f{0}: .loc 1 2\nnop\n.fill 4095, 1, 0x90\n.type f{0}, STT_FUNC\n.size f{0}, 4096\n"
    Path("k.c").write_text("first\nsecond\n")
    code = "".join(map(page.format, range(pages)))
    link_vmlinux(running_build_id(), f'.file 1 "k.c"\n.text\n.globl _text\n_text:\n{code}')
    record(*READ_ZEROES, options=["-k", "vmlinux"])

    rows = report(by="image,symbol").select(image="[kernel]")
    hottest = max(rows, key=lambda row: row["samples"])
    listing = hotbin("annotate", "-s", "-a", "-i", hottest["symbol"]).stdout
    assert f"{addresses('vmlinux')[hottest['symbol']]:016x} <{hottest['symbol']}>:" in listing
    assert ":second /* k.c:2 */" in listing and listing.count(":\tnop\n") == 4096
    counts = re.findall(r"^ *(\d+) .*:\tnop$", listing, re.MULTILINE)
    assert sum(map(int, counts)) == hottest["samples"]
