# SPDX-License-Identifier: GPL-3.0-or-later
"""Lines and listings of kernel modules, from made-up recordings. No module is loaded."""

import shutil
import struct
from pathlib import Path

import pytest
from harness import addresses, hotbin, needs, report, run
from harness.perf import imported
from test_import_records import BUILD_ID, MMAP, SAMPLE, padded, pipe_form, record, trailer

KERNEL = 1
START = 0xFFFFFFFFC0400000
ID = bytes(range(1, 21))

SOURCE = """extern struct { long pad[600], count; } stats;
int printk(int);
static int errors;
static inline __attribute__((always_inline)) void step(void)
{ __asm__ volatile("in_step: nop"); }
__attribute__((section(".text.unlikely"), noinline, aligned(256))) int rare(int n)
{ errors += printk(n); return errors; }
int send(int n)
{ step(); stats.count += rare(n); return n; }
"""


@pytest.fixture
def module():
    """Its directory is private, so a report that root runs must go through its broker."""
    Path("lib").mkdir(0o700)
    Path("card.c").write_text(SOURCE)
    run("gcc", "-O2", "-g", "-fno-pic", "-c", "card.c")
    run("ld", "-r", f"--build-id=0x{ID.hex()}", "card.o", "-o", "lib/net-card.ko")
    return Path("lib/net-card.ko").absolute()


def import_samples(path):
    """Takes three samples in the inlined step(), and two in rare(), which follows .text."""
    offsets = [addresses("card.o")["in_step"]] * 3 + [256] * 2
    place = struct.pack("iIQQQ", -1, 0, START, 0x4000, 0)
    imported(
        pipe_form(
            record(BUILD_ID, bytes(4) + ID + bytes(4) + padded(path), KERNEL),
            record(MMAP, place + padded(path) + trailer(0, 0), KERNEL),
            *(
                record(SAMPLE, struct.pack("Q", START + at) + trailer(7, 1), KERNEL)
                for at in offsets
            ),
        )
    )


def lines(*arguments):
    rows = report(*arguments, by="symbol,line", whole=False).rows
    return {(row["symbol"], Path(row["line"]).name): row["samples"] for row in rows}


LINES = {("send", "card.c:5"): 3, ("rare", "card.c:7"): 2}


def test_a_compressed_module_gives_names_and_lines_and_is_archived(module):
    run("xz", module)
    import_samples(f"{module}.xz")
    assert lines() == LINES
    assert "send;step 3" in hotbin("export", "--format=folded").stdout.replace("_[k]", "")
    assert "errors += printk" in hotbin("annotate", "--source").stdout

    hotbin("archive", "-o", "packed")
    shutil.rmtree("lib")
    assert lines("archive:packed") == LINES


def test_a_listing_names_what_the_code_refers_to(module):
    needs.x86_64.require()
    import_samples(str(module))
    listing = hotbin("annotate", "--assembly").stdout
    for text in "section .text.unlikely", "100 <rare>", "<printk>", "<stats+0x12c0>", "<errors>":
        assert text in listing


def test_a_module_with_no_known_path_is_found_on_the_image_path(module):
    run("objcopy", "--only-keep-debug", module, f"{module}.debug")
    run("strip", "--strip-debug", module)
    import_samples("[net_card]")
    assert report(whole=False).values("symbol") == {None}
    assert "[net_card]: its file was not found" in hotbin("annotate", "-a", status=1).stderr
    assert lines("--image-path=lib") == LINES
