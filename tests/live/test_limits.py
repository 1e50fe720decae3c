# SPDX-License-Identifier: GPL-3.0-or-later
"""Input past a limit is refused in little memory, and damaged unwind data ends no recording."""

import ctypes
import lzma
import os
import random
import re
import resource
import shutil
import struct
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    exact,
    hotbin,
    needs,
    record,
    report,
    run,
    start_recording,
)
from harness.attaching import watching
from harness.perf import imported
from harness.places import PROGRAMS, SOURCE
from harness.stacks import MAIN, TRUNCATED, Stacks
from test_import_records import ATTR, attr, file_form, pipe_form, sample
from test_import_records import record as perf_record
from test_import_text import line
from test_jit import BASE, DUMP, PAGE, jit, remove_perf_maps  # noqa: F401 (a fixture)

UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
MIB = UNITS["MiB"]
MEMORY = 250 * MIB


def within(memory):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory))}


@pytest.fixture
def confined():
    """The options that put a command under `ulimit -v`."""
    needs.no_sanitizer.require()
    return within(MEMORY)


@pytest.mark.usefixtures("confined")
def test_threads_reserve_no_heaps_of_their_own():
    script = f"{build('burn.c')} 40; cat /proc/$PPID/maps"
    maps = record("sh", "-c", script, options=["-g"]).stdout
    reserved = re.findall(r"^(\w+)-(\w+) ---p", maps, re.MULTILINE)
    assert "hotbin-collect" in maps
    assert sum(int(end, 16) - int(start, 16) for start, end in reserved) < 16 * MIB


def test_the_manual_states_the_limits_of_the_code():
    manual = (SOURCE / "docs" / "limits.md").read_text()
    rows = re.findall(r"\| (\d+) ?(\w*) \|.*`(\w+)` in `(.*)`", manual)
    assert len(rows) == manual.count("` in `") > 0

    known = {"KIB": UNITS["KiB"], "MIB": MIB, "UINT64_C": int}
    for number, unit, name, path in rows:
        value = re.search(rf"\b{name} (?:= )?([^,\n]+)", (SOURCE / path).read_text())[1]
        known[name] = eval(value, known)
        assert known[name] == int(number) * UNITS[unit], name


@pytest.mark.parametrize("stored, content", [(8, 64 * MIB + 1), (8, 2**32 - 1), (2**32 - 1, 8)])
def test_a_chunk_that_claims_too_much(confined, stored, content):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    imported(line())
    header = struct.pack("<IIIQ", 1, stored, content, xxh3(bytes(8), 8))
    with open("hotbin_data/current", "ab") as session:
        session.write(header + struct.pack("I", xxh3(header, len(header)) % 2**32) + bytes(8))

    result = hotbin("report", "-l", **confined)
    assert "damaged" in result.stderr and "work" in result.stdout


def test_a_line_with_no_end(confined):
    Path("input").write_text(line() + "x" * 2 * MIB)
    os.truncate("input", 4 * MEMORY)
    assert "limit of 1 MiB" in hotbin("import", "input", **confined).stderr
    assert report(whole=False).samples(symbol="work") == 1


def test_too_many_events_in_text(confined):
    text = "".join(line(event=f"event{number}") for number in range(300))
    assert "limit of 256" in imported(text, **confined).stderr
    assert report(whole=False).totals["samples"] == 256


def test_too_many_events_in_perf_data(confined):
    content = pipe_form(perf_record(ATTR, attr(128)) * 4096, sample(1, 1))
    assert_refused(imported(content, status=1, **confined), "limit of 4096")


def test_a_huge_section_in_perf_data(confined):
    content = bytearray(file_form(sample(1, 1)))
    struct.pack_into("Q", content, 32, 144 * 4 * MIB)  # The size of the events' section.
    Path("input").write_bytes(content)
    os.truncate("input", 1024 * MIB)
    assert_refused(hotbin("import", "input", status=1, **confined), "limit of 256 MiB")


def test_a_stack_that_is_too_deep(confined):
    frames = "".join(f"\t{0x1000 + depth:x} f{depth} (/opt/app)\n" for depth in range(20000))
    imported(f"app 812 10.000100: 1000 cycles:\n{frames}\n", **confined)
    stack = hotbin("export", "--format=folded", **confined).stdout.split()[0].split(";")
    assert stack[-4097:] == ["[truncated]", *(f"f{depth}" for depth in range(4095, -1, -1))]


def test_a_copy_of_the_stack_that_is_too_large(confined):
    def asking_for(size, **options):
        return record(
            "true", options=["-V", "--capture=perf", f"--stack-size={size}"], **options, **confined
        )

    assert f"up to {60 * 1024} bytes" in asking_for(64 * 1024).stderr
    assert_refused(asking_for(64 * 1024 + 1, status=2), "--stack-size", "needs BPF")
    assert_refused(asking_for(2 * MIB + 1, status=2), "--stack-size", str(2 * MIB))


def test_a_perf_map_line_that_is_too_long(confined):
    orders = "map", "w", "load", 0, "early", *("say", "x" * 100000) * 2, "burn", 0, 40
    assert "too long" in record(*jit('"$@"'), "sh", *orders, **confined).stderr
    report().assert_burned(40, symbol="early")


def record_with_more(orders, extend, confined):
    """Has `extend` add to the files of a JIT compiler, between its two pieces of code."""
    orders = f"{orders} load 0 early write 1 protect 1 wait burn 0 40 burn 1 40"
    with watching(*jit(orders), **confined) as collector:
        extend(int(collector.stdout.readline()))
        said = collector.finish()
    report().assert_burned(40, symbol="early")
    report().assert_burned(40, image="[anon]")
    return said


def test_a_perf_map_that_is_too_large(confined):
    def extend(pid):
        with open(f"/tmp/perf-{pid}.map", "r+") as perf_map:
            for hole_end in range(100_000, 1025 * MIB, 100_000):
                os.pwrite(perf_map.fileno(), b"\n", hole_end)
            perf_map.seek(0, os.SEEK_END)
            perf_map.write(f"{BASE + PAGE:x} 100 late\n")

    assert "too large" in record_with_more("map w", extend, confined)


@pytest.mark.usefixtures("confined")
def test_a_perf_map_with_too_many_entries():
    def extend(pid):
        with open(f"/tmp/perf-{pid}.map", "a") as perf_map:
            perf_map.writelines(f"{address:x} 1 f\n" for address in range(1, 2_200_000))
            perf_map.write(f"{BASE + PAGE:x} 100 late\n")

    assert "too large" in record_with_more("map w", extend, within(3 * MEMORY))


def test_a_jitdump_record_that_is_too_large(confined):
    def extend(pid):
        with open(f"jit-{pid}.dump", "ab") as dump:
            dump.write(struct.pack("IIQ", 0, 2 * MEMORY, 1))
            dump.truncate(4 * MEMORY)

    assert "impossible size" in record_with_more(DUMP, extend, confined)


def test_a_jitdump_name_that_is_too_long(confined):
    said = record(*jit(f"{DUMP} load 0 {'x' * 65536} load 1 next burn 0 40 burn 1 40"), **confined)
    assert "skipped 1 malformed" in said.stderr
    report().assert_burned(40, image="[anon]")
    report().assert_burned(40, symbol="next")


@needs.x86_64.mark
@pytest.mark.parametrize(
    "what, allowed, past",
    [("STATES", 1024, 1025), ("OPERATIONS", 120, 129), ("LOOPS", 63, 64)],
)
def test_unwind_data_that_is_too_long_winded(confined, what, allowed, past):
    for number, callers in (allowed, f"{MAIN};odd"), (past, f"{TRUNCATED}(;odd)?"):
        record(build("odd_rules.c", f"-D{what}={number}"), 40, options=["-g"], **confined)
        Stacks("--no-inline").assert_callers("alpha", callers)


@needs.x86_64.mark
@pytest.mark.parametrize("number", [255, 256, 1 << 30])
def test_a_rule_for_an_unknown_register_costs_neither_memory_nor_stacks(confined, number):
    record(build("odd_rules.c", f"-DREGISTER={number}"), 40, options=["-g"], **confined)
    Stacks("--no-inline").assert_callers("alpha", f"{MAIN};odd")


def section_header(content, name):
    """Where it lies in a 64-bit file."""
    table, size, count, names = struct.unpack_from("Q10xHHH", content, 40)
    (strings,) = struct.unpack_from("Q", content, table + names * size + 24)
    for at in range(table, table + count * size, size):
        if content.startswith(name + b"\0", strings + struct.unpack_from("I", content, at)[0]):
            return at
    raise LookupError(name)


@pytest.mark.parametrize("name", [b".symtab", b".strtab"])
def test_an_elf_section_that_is_too_large(confined, name):
    program = exact.build("burn.c", "-Wl,--build-id")
    content = bytearray(Path(program).read_bytes())
    struct.pack_into("Q", content, section_header(content, name) + 32, 24 * 22 * MIB)
    Path(program).write_bytes(content)
    os.truncate(program, 1024 * MIB)

    exact.record(program, 40, **confined)
    report().assert_faults(40, image=program, symbol=None)
    assert "memory" not in hotbin("report", "-l").stderr


@pytest.mark.parametrize("padding, symbol", [(MIB, "alpha"), (129 * MIB, None)])
def test_mini_debug_info_that_is_too_large(confined, padding, symbol):
    program = exact.build("burn.c")
    run("objcopy", "--only-keep-debug", program, "debug")
    with lzma.open("debug.xz", "wb", preset=0) as packed:
        packed.write(Path("debug").read_bytes())
        packed.write(bytes(padding))
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=debug.xz", program)

    exact.record(program, 40, **confined)
    report().assert_faults(40, image=program, symbol=symbol)


def test_a_debug_section_that_is_too_large(confined):
    program = build("burn.c", "-g")
    run("objcopy", "--compress-debug-sections=zlib", program)
    content = bytearray(Path(program).read_bytes())
    (start,) = struct.unpack_from("Q", content, section_header(content, b".debug_info") + 24)
    struct.pack_into("Q", content, start + 8, 16 * UNITS["GiB"] + 1)
    Path(program).write_bytes(content)

    record(program, 40)
    result = hotbin("report", "-l", "--debug-info", **confined)
    assert "alpha" in result.stdout and ".debug_info" in result.stderr


def test_a_source_file_that_is_too_large(confined):
    for name in "burn.c", "burn.h":
        shutil.copy(PROGRAMS / name, name)
    run("cc", "-g", "-O1", "-o", "burn", "burn.c")
    record("./burn", 40)
    os.truncate("burn.h", 256 * MIB + 1)
    result = hotbin("annotate", "--source", status=None, **confined)
    assert "burn.h: File too large" in result.stderr and "turns" not in result.stdout


def section_of(program, name):
    listing = run("readelf", "-SW", program).stdout
    fields = re.search(rf"{re.escape(name)} +\w+ +\w+ (\w+) (\w+)", listing).groups()
    return (int(field, 16) for field in fields)


def record_damaged(program, content):
    """Every sample keeps its name, and the collector stays small."""
    Path(program).write_bytes(content)
    with start_recording(program, 40, options=["-g"]) as collector:
        _, collector.returncode, usage = os.wait4(collector.pid, 0)
    assert collector.returncode == 0
    report().assert_burned(40, image=program, symbol="alpha")
    assert usage.ru_maxrss * UNITS["KiB"] < 2 * MEMORY


def test_unwind_data_that_names_a_huge_register():
    program = build("burn.c")
    content = bytearray(Path(program).read_bytes())
    at, size = section_of(program, ".eh_frame")
    end = at + size
    while at < end and (length := struct.unpack_from("I", content, at)[0]):
        if struct.unpack_from("I", content, at + 4)[0] and length >= 18:
            # DW_CFA_undefined for register 2 ** 27, in place of the FDE's instructions.
            content[at + 17 : at + 4 + length] = b"\7\x80\x80\x80\x40".ljust(length - 13, b"\0")
        at += 4 + length
    record_damaged(program, content)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", [".eh_frame", ".eh_frame_hdr"])
def test_unwind_data_with_random_damage(name, seed):
    program, dice = build("burn.c"), random.Random(seed)
    content = bytearray(Path(program).read_bytes())
    start, size = section_of(program, name)
    for place in dice.sample(range(start, start + size), size // 12):
        content[place] = dice.randrange(256)
    record_damaged(program, content)


@needs.x86_64.mark
@pytest.mark.parametrize("part", ["index", "section table"])
def test_sound_unwind_data_serves_without(part):
    program = build("burn.c", "-fomit-frame-pointer", "-g0")
    content = bytearray(Path(program).read_bytes())
    if part == "index":
        start, size = section_of(program, ".eh_frame_hdr")
        content[start + 12 : start + size] = b"\x55" * (size - 12)
    else:
        content[40:48], content[60:64] = bytes(8), bytes(4)
    Path(program).write_bytes(content)

    record(program, 40, options=["-g"])
    totals = report().totals
    assert totals["truncated_stacks"] < totals["samples"] / 4
