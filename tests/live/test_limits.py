# SPDX-License-Identifier: GPL-3.0-or-later
"""Input past a limit is refused in little memory, and damaged unwind data ends no recording."""

import ctypes
import lzma
import os
import random
import re
import resource
import shutil
import signal
import struct
import sys
import time
import zlib
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    bpf,
    build,
    exact,
    hotbin,
    needs,
    record,
    rename_symbols,
    report,
    require_tools,
    run,
    start_recording,
)
from harness.attaching import Background, puppet, wait_until, watching
from harness.perf import imported
from harness.places import PROGRAMS, SOURCE
from harness.stacks import MAIN, TRUNCATED, Stacks
from test_import_records import ATTR, attr, file_form, pipe_form, sample
from test_import_records import record as perf_record
from test_import_text import line
from test_jit import BASE, DUMP, PAGE, jit, remove_perf_maps  # noqa: F401 (a fixture)
from test_members import append, library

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


def test_more_threads_than_bpf_follows(confined):
    """Made-up entries take the place of 65536 threads."""
    needs.bpf_waits.require()
    options = "--wall", "--capture=bpf", "--pid"
    with puppet() as target:
        with watching(*options, target.pid, sampling=(), **confined) as collector:
            wait_until(lambda: report(whole=False).samples())
            bpf.fill(collector.pid, bpf.HASH, 65536, count=65536)
            target.order("sleepers", 1)
            assert "some threads are missing" in collector.finish(signal.SIGINT)
    assert report(by="tid").samples(tid=target.pid) > 0


def test_a_python_that_others_have_displaced_from_bpf_is_added_again(confined):
    needs.bpf_capture.require()
    script = """
def early(): spin()
def late(): spin()
def spin():
    end = time.process_time() + 0.5
    while time.process_time() < end: pass
    print(flush=True); input()
import time; input(); early(); late()"""
    with Background(sys.executable, "-ISc", script) as target:
        options = "-g", "--capture=bpf", "--pid", target.pid
        with watching(*options, sampling=("-F", 200), **confined) as collector:
            print(file=target.stdin, flush=True)
            target.stdout.readline()
            bpf.fill(collector.pid, bpf.LRU_HASH, 1024, count=8192)
            target.communicate("\n\n")
            collector.finish()
    assert Stacks().matching(".*py::early:.*") and Stacks().matching(".*py::late:.*")


def test_too_many_commands_at_once_for_rotated_sessions(confined):
    hook = "echo >>begun; until [ -e go ]; do sleep 0.2; done #"
    with watching("--rotate=0.1", "--on-rotate", hook, "cat", **confined) as collector:
        try:
            assert any("is put off" in line for line in collector.stderr)
            wait_until(lambda: os.path.getsize("begun") == 16)
        finally:
            Path("go").touch()
        assert "has not delivered" not in collector.finish()
    assert os.path.getsize("begun") == len(list(Path("hotbin_data").glob("*Z"))) > 16


def test_a_perf_map_line_that_is_too_long(confined):
    orders = "map", "w", "load", 0, "early", *("say", "x" * 100000) * 2, "burn", 0, 40
    assert "too long" in record(*jit('"$@"'), "sh", *orders, **confined).stderr
    report().assert_burned(40, image="[anon]")


def record_with_more(orders, extend, confined):
    """Has `extend` add to the files of a JIT compiler, between its two pieces of code."""
    orders = f"{orders} load 0 early write 1 protect 1 wait burn 0 40 burn 1 40"
    with watching(*jit(orders), **confined) as collector:
        extend(int(collector.stdout.readline()))
        said = collector.finish()
    if orders.startswith("map"):
        # Any of a perf map's unread lines may be meant to replace an earlier one.
        report().assert_burned(80, image="[anon]")
    else:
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

    assert "too large" in record_with_more("map w", extend, within(2 * MEMORY))


def record_generations(count, opening, confined):
    """Each process of a line of descent names one page, and the last runs them all."""
    exact.build("jit.c")
    loads = " fork ".join(f"{opening} load {page} f{page} wait" for page in range(count))
    burns = " ".join(f"burn {page} 20" for page in range(count))
    with exact.watching("sh", "-c", f"./jit {loads} {burns} wait >pids", **confined) as collector:
        print("\n" * count, end="", file=collector.stdin, flush=True)
        # The perf map of a process that called no exec is found only while the process lives.
        wait_until(lambda: time.sleep(0.1) or report(whole=False).samples(image="[jit]"))
        collector.finish()
    return report().values("symbol", image="[jit]")


def test_the_perf_maps_of_too_many_ancestors(confined):
    assert record_generations(10, "map w", confined) == {f"f{page}" for page in range(1, 10)}


def test_too_many_jitdumps(confined):
    assert record_generations(9, DUMP, confined) == {f"f{page}" for page in range(8)}
    assert "too many jitdumps" in hotbin("report", "-l").stderr


@pytest.mark.parametrize("size", [4 * MIB, 4 * MIB + 1])
def test_generated_code_is_named_but_not_stored_past_the_limit(confined, size):
    orders = f"{DUMP} write 0 protect 0 wait burn 0 40"
    with watching(*jit(orders), **confined) as collector:
        pid = int(collector.stdout.readline())
        load = struct.pack("5Q", pid, BASE, BASE, size, 0) + b"large\0" + os.urandom(size)
        with open(f"jit-{pid}.dump", "ab") as dump:
            dump.write(struct.pack("IIQ", 0, 16 + len(load), time.monotonic_ns()) + load)
        collector.finish()
    report().assert_burned(40, symbol="large")
    assert (os.path.getsize("hotbin_data/current") > size) == (size <= 4 * MIB)


def test_too_many_warnings(confined):
    exact.build("jit.c")
    one = "./jit map w say 'junk\n' load 0 f wait burn 0 5 >>pids"
    exact.record("sh", "-c", f"for _ in $(seq 40); do {one}; done", **confined)
    warnings = hotbin("report").stderr
    assert warnings.count("skipped 1 malformed") == 32 and "more warnings than" in warnings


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
    [("STATES", 1024, 1025), ("OPERATIONS", 120, 129), ("LOOPS", 63, 64), ("PADDING", 1000, 50000)],
)
def test_unwind_data_that_is_too_long_winded(confined, what, allowed, past):
    for number, callers in (allowed, f"{MAIN};odd"), (past, f"{TRUNCATED}(;odd)?"):
        record(build("odd_rules.c", f"-D{what}={number}"), 40, options=["-g"], **confined)
        Stacks("--no-inline").assert_callers("alpha", callers)


@needs.x86_64.mark
@pytest.mark.usefixtures("confined")
def test_a_table_of_unwind_rules_that_is_too_large():
    for rows, callers in (100, f"{MAIN};odd"), (33000, f"{TRUNCATED};odd"):
        program = exact.build("odd_rules.c", f"-DROWS={rows}")
        exact.record(program, 40, options=["-g"], **within(4 * MEMORY))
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


@pytest.mark.parametrize("count, symbol", [(10, "alpha"), (1100, None)])
def test_symbols_that_share_a_huge_name(confined, count, symbol):
    """The file stays small, as each name is a different end of the same string."""
    names = ["x" * MIB, *(f"f{number}" for number in range(count))]
    functions = (f".type {name}, %function\n{name}: nop\n.size {name}, 1\n" for name in names)
    Path("huge.s").write_text("".join(functions))
    program = str(Path("burn").absolute())
    run("gcc", exact.FLAG, "-Wl,-z,noexecstack", PROGRAMS / "burn.c", "huge.s", "-o", program)

    content = bytearray(Path(program).read_bytes())
    strings, _ = section_of(program, ".strtab")
    table, size = section_of(program, ".symtab")
    huge = content.index(names[0].encode(), strings) - strings
    for number, at in enumerate(range(table, table + size, 24)):
        if re.compile(rb"f\d").match(content, strings + struct.unpack_from("I", content, at)[0]):
            struct.pack_into("I", content, at, huge + number)
    Path(program).write_bytes(content)

    said = exact.record(program, 40, **confined).stderr
    report().assert_faults(40, image=program, symbol=symbol)
    assert ("has no names" in said) == (symbol is None)


def test_too_many_ada_units(confined):
    """The short names fill the room that the long ones leave."""
    units = [f"u{number:0{digits}}" for digits in (999, 1) for number in range(300)]
    variables = "".join(f"static short {unit}_E;\n" for unit in ["early", *units, "later"])
    Path("binder.c").write_text(variables + "void __gnat_initialize(void) {}\n")
    program = exact.build("many.c", Path("binder.c").absolute())
    rename_symbols(program, ["early__send", "later__send"])
    exact.record(program, 5, **confined)
    assert report().values("symbol") >= {"early.send", "later__send"}


def test_too_many_functions_folded_into_one(confined):
    require_tools("ld.lld")
    body = "(volatile char *page) { *page = 1; }\n"
    functions = "".join(f"__attribute__((noipa)) void f{number}{body}" for number in range(10, 80))
    main = "char a[1 << 24]; int main() { for (int i = 1; i < 100; i++) f10(a + (i << 17)); }"
    flags = "-O2", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"
    run("gcc", *flags, "-xc", "-", input=functions + main)
    exact.record("./a.out", **confined)

    shared = "f10 | f11 | f12 | f13 | 66 more [shared code]"
    assert report("-i", "f73", whole=False).values("symbol") == {shared}
    assert shared not in hotbin("report", "-l", "-i", "f74", status=None).stdout


@pytest.mark.parametrize("distance, symbol", [(MIB, "alpha"), (256 * MIB, None)])
def test_a_member_whose_code_is_too_far_from_its_start(confined, distance, symbol):
    file = library("alpha", "-Wl,-z,separate-code")
    content = bytearray(file.read_bytes())
    table, size, count = struct.unpack_from("Q14xHH", content, 32)
    for at in range(table, table + size * count, size):
        kind, flags, offset = struct.unpack_from("IIQ", content, at)
        if (kind, flags & 1) == (1, 1):  # PT_LOAD and PF_X
            struct.pack_into("Q", content, at + 8, offset + distance)
    file.write_bytes(content)
    start = append("container", file)
    with open("container", "r+b") as container:
        os.pwrite(container.fileno(), content, start + distance)

    exact.record(exact.build("member.c"), "container", start, **confined)
    (image,) = (image for image in report().values("image") if "container" in image)
    report().assert_faults(50, image=image, symbol=symbol)


@pytest.mark.parametrize("size, is_used", [(32 * MIB, True), (2049 * MIB, False)])
def test_a_debug_file_that_is_too_large_for_a_checksum(confined, size, is_used):
    program = exact.build("burn.c", "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", program, "burn.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=burn.debug", program)
    checksum = zlib.crc32(Path("burn.debug").read_bytes().ljust(MIB, b"\0"))
    combine, zeroes = ctypes.CDLL("libz.so.1").crc32_combine, zlib.crc32(bytes(MIB))
    for _ in range(size // MIB - 1):
        checksum = combine(ctypes.c_ulong(checksum), ctypes.c_ulong(zeroes), MIB) % 2**32
    with open("burn.debug", "r+b") as debug, open(program, "r+b") as stripped:
        # A debug file that is nearly all holes is refused.
        os.posix_fallocate(debug.fileno(), 0, size // 32)
        debug.truncate(size)
        link_end = sum(section_of(program, ".gnu_debuglink"))
        os.pwrite(stripped.fileno(), struct.pack("I", checksum), link_end - 4)

    exact.record(program, 40, **confined)
    assert bool(report().samples(symbol="alpha")) == is_used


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
