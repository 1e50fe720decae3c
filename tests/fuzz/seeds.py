# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each target starts: what hotbin, perf, the compiler and the tests' generators write."""

import ctypes
import gzip
import lzma
import shutil
import struct
from pathlib import Path

import go_seeds
import python_seeds
from harness import build, build_library, record, run
from harness.perf import imported, perf_record, perf_script
from live import test_import_records as records
from live import test_import_text as texts

VIEWS, TIMED_VIEWS = 10, 8
SMALL = "-Wl,-z,noseparate-code,-z,norelro"


def unwrapped(session):
    """The chunks without their compression and checksums, as session.c takes them."""
    zstd, chunks, at = ctypes.CDLL("libzstd.so.1"), b"", 16
    while at < len(session):
        kind, stored, size = struct.unpack_from("III", session, at)
        content, packed = ctypes.create_string_buffer(size), session[at + 24 : at + 24 + stored]
        assert zstd.ZSTD_decompress(content, size, packed, stored) == size
        chunks += struct.pack("<BH", kind, size) + content.raw
        at += 24 + stored
    return chunks


def session():
    for source in texts.FLAT, texts.CHAINS, perf_data_made_up(records.file_form):
        imported(source)
        chunks = unwrapped(Path("hotbin_data/current").read_bytes())
        yield from (bytes([view]) + chunks for view in range(VIEWS))


def timed_session():
    """Counts by the second, and a trace. Reports are quicker without the program."""
    for options in ["--wall"], ["--wall", "--trace"]:
        program = build("waits.c", "-static")
        record(program, "sleep", 1100, "cpu", 5, options=options, sampling=())
        Path(program).unlink()
        chunks = unwrapped(Path("hotbin_data/current").read_bytes())
        yield from (bytes([view]) + chunks for view in range(TIMED_VIEWS))


def perf_data_made_up(form):
    return form(
        records.mmap(1, "/opt/app"),
        records.fork(2, 1),
        records.sample(1, 5),
        records.record(records.ROUND, b""),
        records.sample(2, 6),
    )


def perf_data():
    yield from map(perf_data_made_up, (records.file_form, records.pipe_form))
    for options, pipe in (["-g"], False), (["--call-graph=dwarf,64"], True), (["-z"], False):
        perf_record(build("burn.c"), 3, options=options, pipe=pipe)
        yield Path("perf.data").read_bytes()


def perf_script_text():
    yield from (text.encode() for text in (texts.FLAT, texts.CHAINS, texts.BARE))
    perf_record(build("burn.c"), 3, options=["-g"])
    yield perf_script("--header", "--show-mmap-events", "--show-task-events").encode()


def jitdump():
    run(build("jit.c"), "dump", 1, 0, "load", 0, "first", "move", 0, 1, "load", 0, "second")
    dump = next(Path().glob("jit-*.dump")).read_bytes()
    yield dump

    def entry(kind, body):
        return struct.pack("IIQ", kind, 16 + len(body), 1) + body

    start, frames = 0x1000, next(eh_frame())[1:]
    load = entry(0, struct.pack("5Q", 0, start, start, 16, 1) + b"JS:*f a.js:1:9\0" + bytes(16))
    for preface in (
        entry(2, struct.pack("3Q2I", start, 1, start + 4, 7, 0) + b"a.js\0"),
        entry(4, struct.pack("3Q", len(frames), 0, 0) + frames),
        entry(0x48420003, struct.pack("=QI4s6I", start, 1, b"f\0a\0", 1, 0, 8, 1, 0, 7)),
    ):
        for padding in 0, 0xDEADBEEF:
            header = dump[:16] + struct.pack("I", padding) + dump[20:40]
            yield header + preface + load + entry(0x48420002, struct.pack("Q", start))


def perf_map():
    yield b"1000 20 first\n0x1010 0x40 JS:*second a.js:1:9\r\n1000 20 third\n"


def environment():
    node = b"NODE_OPTIONS=--perf-prof --perf-basic-prof --interpreted-frames-native-stack --log"
    yield b"node --perf_prof a.js\0HOTBIN_JIT_DIR=/jit\0" + node + b"\0"
    java = b"JAVA_TOOL_OPTIONS", b"JDK_JAVA_OPTIONS", b"_JAVA_OPTIONS"
    for name in java:
        yield b"-XX:-PreserveFramePointer\0" + name + b"=-XX:+PreserveFramePointer\0"


def module_paths():
    yield b"kernel/lib/crc.ko.zst:\nkernel/fs/my-fs.ko.xz: kernel/lib/crc.ko.zst\n"
    yield b"/opt/my_fs.ko:\r\n"


def proc():
    for name in "self/maps", "self/status", "self/stat", "kallsyms":
        with open(f"/proc/{name}", "rb") as file:
            yield file.read(1500)
    yield b"ffffffff81000000 T _stext\nffffffffc0000000 t work\t[module]\n"
    yield b"fs 4096 0 - Live 0xffffffffc0000000 (O)\nffffffffc0000000 t work\t[fs]\n"
    yield b"0,2-5,7\n"


def capture():
    for kind in range(3):
        yield struct.pack("<QI", 1, kind) + bytes(800)
    yield b"230 0x0 0x0 0x1 0x2 0x3 0x4 0x7ffc0010 0x401000\n"
    kallsyms = b"0000000000001000 t wait\n0000000000001040 t work\t[disk]\n"
    yield kallsyms + b"\f[<0>] wait+0x8/0x40\n[<0>] work+0x2/0x30 [disk]\n"


def specifications():
    yield from b"""cpu-clock:u,page-faults:100 cycles:pp cpu-clock:100000:0:1:1 r1a8:k
        perf::PERF_COUNT_SW_CPU_CLOCK:period=5 cycles:freq=99 image:a*,b\\,c tid:1-5,0x10,all
        session:previous event:cycles unit-mask:1 cgroup:/a /bin/true
        state:blocked,running comm:a* user:root,0""".split()


def kernel_events():
    """The files are those that text.c lists."""
    tracepoints = "0-3", "316", "318"
    core = "4", "config:0-7,32-35", "config1:8-15", "event=0xcd,umask=?"
    uncore = "12", "0,2", "config:0-7", "event=4", "6.1e-5", "MiB"
    for events in (
        "cpu/event=0x3c,umask=1,name=mine,period=1000/u,cpu/r1a8,config2=1/pp",
        "cpu/loads,umask=3,freq=99/P",
        "imc/reads/,uncore_imc_0/event=1/",
        "sched:sched_switch:100,sched:*_wake[u]?:k",
    ):
        yield "\n".join([events, *tracepoints, *core, *uncore]).encode()


def time_ranges():
    yield b"812.5-813\n1h30m\n40.5s"
    yield b"+.5-+2\n14:05\n14:06:30.25"
    yield b"-7\n2026-12-25\n2026-12-25T14:05:00+01:00"


def expression():
    yield b"\0\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22\x06"


def section(library, name):
    run("objcopy", f"--dump-section={name}=section", library)
    return Path("section").read_bytes()


def machine_code():
    """Each CPU's decoder gets the same code, with and without the bounds of a function."""
    code = section(build_library(), ".text")
    for choices in 0, 1, 2, 8, 9, 10:
        yield struct.pack("<BH", choices, len(code) - 16) + code


def control_flow():
    code = section(build_library(), ".text")
    for cpu in range(3):
        yield bytes([cpu, *range(8, 256, 16)]) + code


def hotspot():
    """Walks from each kind of code, through each kind of frame. See made_jvm.h for the offsets."""
    command = struct.Struct("<BHb").pack
    put_byte, put_pointer, put_address, walk = range(4)
    interpreter, stubs, compiled, method, stack = 0x200, 0x400, 0x600, 0xC00, 0x1000
    frames = [
        command(put_address, method + 0x44, 0x40),
        command(put_address, method, 0x68),
        command(put_pointer, stack + 0x78, 3),
        command(put_pointer, stack + 0x80, 16),
        command(put_address, compiled + 10, 0x88 - 256),
        command(put_address, stubs + 2, 0xA8 - 256),
        command(put_address, interpreter + 9, 0x18),
    ]
    for version in 17, 21:
        for start in interpreter, interpreter + 9, interpreter + 13, stubs, compiled, compiled + 10:
            twice = [command(walk, start, 0), command(put_byte, 0x30, 1), command(walk, start, 0)]
            yield b"".join([command(put_byte, 8, version), *frames, *twice])


def eh_frame():
    yield b"\0" + section(build_library(), ".eh_frame")


def unwind_table():
    """One span with one range, whose row has an expression. See table_format.h."""
    rule = struct.Struct("=BBBBi")
    row = rule.pack(5, 0, 7, 0, 16) + struct.pack("=8xIHBB", 2, 2, 16, 0)
    row += rule.pack(3, 16, 0, 0, -8) + rule.pack(6, 6, 0, 2, 0) + b"\x76\0"
    yield b"\0" + struct.pack("=4IQII", 1, 0, 2, len(row), 0, 127, 0) + b"\x7f\0" + row


def block():
    """Two nested functions, one of them folded, in the layout of libimage/block.h."""
    parts = [
        struct.pack("<3QI4x", 0, 0, 256, 5),
        struct.pack("<2I", 1, 7),
        struct.pack("<Q4IQ4I", 0, 200, 1, 0, 0, 16, 64, 7, 1, 1),
        struct.pack("<6I", 0, 2, 3, 1, 1, 1),
        struct.pack("<2I", 1, 7),
        b"",
        b"\0outer\0inner\0\0\0\0",
    ]
    header = bytes(80) + struct.pack("<6I", 62, 0, 0, 0, 0, 0)
    offset = len(header) + 8 * len(parts)
    for part in parts:
        header += struct.pack("<2I", offset, len(part))
        offset += len(part)
    return [header + b"".join(parts)]


def elf():
    for flags in (), ("-s",), ("-g1", "-gz", "-fno-asynchronous-unwind-tables"):
        yield Path(build_library(SMALL, "-g0", *flags)).read_bytes()
    for style in "gnu", "sysv":
        content = Path(build_library(SMALL, "-s", f"-Wl,--hash-style={style}")).read_bytes()
        yield content[:40] + bytes(8) + content[48:60] + bytes(4) + content[64:]  # no sections
    yield from go_seeds.programs()


def line_program():
    for version in 3, 4, 5:
        yield section(build_library(SMALL, f"-gdwarf-{version}"), ".debug_line")


def debug_data():
    for flags in ("-gdwarf-4",), ("-gdwarf-5",), ("-flto",), ("-gz",):
        yield Path(build_library(SMALL, *flags)).read_bytes()


INLINING = """int printk(int);
static inline int step(int n) { return __builtin_expect(n, 0) ? printk(n) * n : 3; }
int send(int n) { return step(n) + step(printk(0)); }
"""


def dwarf_package():
    """Without a packer there is still a .dwo file, which lacks only the index."""
    Path("unit.c").write_text(INLINING)
    for version in 4, 5:
        run("gcc", "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-shared", SMALL, "unit.c")
        package = next(Path().glob("*unit.dwo"))
        if shutil.which("llvm-dwp"):
            run("llvm-dwp", package, "-o", "unit.dwp")
            package = Path("unit.dwp")
        content = package.read_bytes()
        yield struct.pack("I", len(content)) + content + Path("a.out").read_bytes()


def module():
    Path("unit.c").write_text(INLINING)
    for flag in "-gdwarf-4", "-gz":
        run("gcc", "-O2", "-g", flag, "-fno-pic", "-c", "unit.c")
        yield Path("unit.o").read_bytes()

    content = b"module " * 9
    yield gzip.compress(content)
    yield lzma.compress(content)
    # A zstd frame of one raw block.
    yield b"\x28\xb5\x2f\xfd\x20" + struct.pack(
        "<BHB", len(content), len(content) << 3 | 1, 0
    ) + content


def mangled_name():
    yield from (
        b"camlA__B$$$2b_1",
        b"camlA.f$27_1",
        b"La/B;f([[JLa/C;)V",
        b"_ZN1a1fEJv",
        b"a__b.1 a ",
    )


def short_name():
    string = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    for name in (
        f"void std::vector<{string}, std::allocator<{string} > >::f<int>(int (*)[2]) const",
        "(anonymous namespace)::a::operator<<(b&) [clone .isra.0] | c::operator()() [shared code]",
        "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
        "example.org/pkg.(*T[go.shape.int]).f",
        "py::<module>:/srv/\u65e5\u672c/x.py",
        "JS:*f /srv/app/x.js:3:9",
    ):
        yield from (bytes([room]) + name.encode() for room in (12, 40))


SEEDS = {
    "session": session,
    "timed_session": timed_session,
    "perf_data": perf_data,
    "perf_script": perf_script_text,
    "jitdump": jitdump,
    "perf_map": perf_map,
    "environment": environment,
    "proc": proc,
    "module_paths": module_paths,
    "capture": capture,
    "specifications": specifications,
    "kernel_events": kernel_events,
    "time_ranges": time_ranges,
    "expression": expression,
    "eh_frame": eh_frame,
    "unwind_table": unwind_table,
    "machine_code": machine_code,
    "control_flow": control_flow,
    "block": block,
    "elf": elf,
    "line_program": line_program,
    "debug_data": debug_data,
    "dwarf_package": dwarf_package,
    "module": module,
    "hotspot": hotspot,
    "python": python_seeds.memories,
    "mangled_name": mangled_name,
    "short_name": short_name,
}
