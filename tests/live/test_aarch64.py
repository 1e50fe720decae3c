# SPDX-License-Identifier: GPL-3.0-or-later
"""Unwinding aarch64 on any host.

A program is single-stepped under qemu-user. Each instruction becomes a sample in a perf.data, as
the kernel would have written it, and hotbin's stack for it must be the emulator's shadow stack.
"""

import os
import re
import struct
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import golang, hotbin, needs, report, run
from harness.emulator import ADDRESS_MASK, FP, LR, PC, SP, emulating, step_through
from harness.perf import imported
from harness.places import PROGRAMS
from test_import_records import (
    ATTR,
    CLOCKID_OFFSET,
    FEATURE,
    IP_TID_TIME,
    MMAP2,
    SAMPLE_ID_ALL,
    USE_CLOCKID,
    padded,
    record,
    sample,
    trailer,
)

pytestmark = [needs.aarch64_emulation.mark, needs.ptrace.mark]

PID, PAGE, EM_AARCH64, ARCHITECTURE = 100, 4096, 183, 6
CALLCHAIN, REGS_USER, STACK_USER, ABI_64 = 1 << 5, 1 << 12, 1 << 13, 2
CONTEXT_USER = (1 << 64) - 512
GDB_SIGNALS = 30, 31, 14  # SIGUSR1, SIGUSR2 and SIGALRM
UNKNOWN = ("[unknown]", 0)


@dataclass(frozen=True)
class Capture:
    """What perf asks the kernel for, besides the callchain."""

    registers: tuple = ()
    stack_bytes: int = 0


WHOLE_DUMP = Capture(range(33), 32768)  # --call-graph dwarf
SHORT_DUMP = Capture(range(33), 192)  # as with --unwind=fp; it can hold all saved registers
CHAIN_AND_LR = Capture([LR])  # --call-graph fp
CHAIN_ONLY = Capture()  # the same, before perf 5.17


def callchain(stop):
    """The kernel's walk, but with the signatures left in."""
    chain, fp = [CONTEXT_USER, stop.registers[PC]], stop.registers[FP]
    while 0 <= fp - stop.registers[SP] <= len(stop.stack) - 16:
        caller_fp, return_address = struct.unpack_from("QQ", stop.stack, fp - stop.registers[SP])
        chain.append(return_address)
        fp = caller_fp if caller_fp > fp else 0
    return chain


def sample_of(stop, when, capture):
    values = callchain(stop)
    values.insert(0, len(values))
    if capture.registers:
        values += [ABI_64, *(stop.registers[number] for number in capture.registers)]
    more = struct.pack(f"{len(values)}Q", *values)
    if capture.stack_bytes:
        dump = stop.stack[: capture.stack_bytes]
        more += struct.pack(f"Q{len(dump)}sQ", len(dump), dump, len(dump))
    return sample(PID, when, stop.registers[PC], more)


def header(capture):
    kinds = CALLCHAIN | REGS_USER * bool(capture.registers) | STACK_USER * bool(capture.stack_bytes)
    attr = struct.pack("IIQQQQQ", 1, 128, 0, 1, IP_TID_TIME | kinds, 0, SAMPLE_ID_ALL | USE_CLOCKID)
    mask = sum(1 << number for number in capture.registers)
    user = struct.pack("QIi", mask, capture.stack_bytes, time.CLOCK_MONOTONIC)
    attr = (attr.ljust(CLOCKID_OFFSET - 12, b"\0") + user).ljust(128, b"\0")
    machine = struct.pack("QI", ARCHITECTURE, 8) + padded("aarch64")
    return b"PERFILE2" + struct.pack("Q", 16) + record(ATTR, attr) + record(FEATURE, machine)


@dataclass
class Mapping:
    start: int
    end: int
    offset: int
    path: str
    bias: int = 0

    def record(self):
        fields = struct.pack("IIQQQ", PID, PID, self.start, self.end - self.start, self.offset)
        device, inode = 0, 0
        if os.path.exists(self.path):
            device, inode = os.stat(self.path).st_dev, os.stat(self.path).st_ino
        fields += struct.pack("IIQ16x", os.major(device), os.minor(device), inode)
        return record(MMAP2, fields + padded(self.path) + trailer(PID, 1))


def mapped_files(emulator):
    biases = {}
    for line in Path(f"/proc/{emulator.pid}/maps").read_text().splitlines():
        span, _, offset, _, _, *paths = line.split(maxsplit=5)
        start, end = (int(number, 16) for number in span.split("-"))
        if paths and paths[0].startswith("/"):
            if paths[0] not in biases:
                kind, machine = struct.unpack_from("HH", emulator.read(start, 20), 16)
                biases[paths[0]] = start * (kind == 3) if machine == EM_AARCH64 else None
            if biases[paths[0]] is not None:
                yield Mapping(start, end, int(offset, 16), paths[0], biases[paths[0]])


def symbols_of(program):
    """The address and size of each."""
    rows = re.findall(r"^(\w{16}) (\w{16})? ?\w (\S+)$", run("nm", "-S", program).stdout, re.M)
    return {name: (int(address, 16), int(size or "0", 16)) for address, size, name in rows}


class Trace:
    """One call of a function, stepped."""

    def __init__(self, emulator, program, function, **signals):
        self.symbols = symbols_of(program)
        self.bias = emulator.load_bias()
        self.stops = list(step_through(emulator, self.address_of(function), **signals))
        self.files = list(mapped_files(emulator))
        self.mappings = list(self.files)

    def address_of(self, symbol):
        return self.bias + self.symbols[symbol][0]

    def add_vdso(self):
        """qemu has a page with a signal trampoline instead. So the import lacks the vDSO's file."""
        frames = (frame for stop in self.stops for frame in stop.frames if frame.is_trampoline)
        (address,) = {frame.address for frame in frames if not self.find(frame.address)}
        self.mappings.append(Mapping(address - PAGE // 2, address + 8, 0, "[vdso]"))

    def add_jit_code(self, emulator):
        (copy,) = struct.unpack("Q", emulator.read(self.address_of("jit_copy"), 8))
        dump = struct.pack("6I2Q", 0x4A695444, 1, 40, EM_AARCH64, 0, PID, 1, 0)
        for index, name in enumerate(["jit_like_v8", "jit_stub", "jit_like_hotspot"]):
            start = copy + self.address_of(name) - self.address_of("jit_start")
            size = self.symbols[name][1]
            body = struct.pack("II4Q", PID, PID, start, start, size, index)
            body += name.encode() + b"\0" + emulator.read(start, size)
            dump += struct.pack("IIQ", 0, 16 + len(body), 2) + body
        path = Path(f"jit-{PID}.dump").absolute()
        path.write_bytes(dump)
        self.mappings += [Mapping(copy, copy + PAGE, 0, "//anon"), Mapping(0, PAGE, 0, str(path))]

    def find(self, address):
        return next((each for each in self.mappings if each.start <= address < each.end), None)

    def is_shown_as(self, frame, shown):
        """`hotbin script` shows the last byte of a call that ends its function."""
        mapping = self.find(frame.address)
        if mapping.path == "[vdso]":
            return shown[0] == "[vdso]"
        distance = frame.address - mapping.bias - shown[1]
        is_same_file = mapping.path == shown[0] or mapping not in self.files
        return is_same_file and distance in (0, frame.is_caller)

    def unwind(self, capture):
        """Returns hotbin's stack for each stop, as pairs of an image and an address."""
        samples = [sample_of(stop, 1000 + i, capture) for i, stop in enumerate(self.stops)]
        content = b"".join([header(capture), *(each.record() for each in self.mappings), *samples])
        binaries = {f"--binary={each.path}" for each in self.files}
        self.messages = imported(content, *binaries).stderr
        blocks = hotbin("script", "-F", "ip,dso").stdout.strip("\n").split("\n\n")
        assert len(blocks) == len(self.stops)
        lines = (re.findall(r"^\s*(\w+) \((.*)\)$", block, re.M) for block in blocks)
        return [[(image, int(ip, 16)) for ip, image in block] for block in lines]

    def check(self, capture):
        """No stack has a wrong frame or lacks one. Returns the stops whose stacks are truncated.

        The first check must be of WHOLE_DUMP, which finds the frames above main().
        """
        stacks = self.unwind(capture)
        if capture == WHOLE_DUMP:
            self.outer = stacks[0][len(self.stops[0].frames) :]
            assert 2 <= len(self.outer) <= 3, "only start-up code calls main()"

        truncated, wrong = [], []
        for stop, stack in zip(self.stops, stacks):
            if len(stack) < len(stop.frames):
                truncated.append(stop)
            rest = stack[len(stop.frames) :]
            may_end_early = capture != WHOLE_DUMP or len(stack) < len(stop.frames)
            if rest != (self.outer[: len(rest)] if may_end_early else self.outer):
                wrong.append((stop, stack))
            for depth, (frame, shown) in enumerate(zip(stop.frames, stack)):
                is_marked = capture == CHAIN_ONLY and depth == 1 and shown == UNKNOWN
                if not is_marked and not self.is_shown_as(frame, shown):
                    wrong.append((stop, stack))
        assert not wrong, "\n".join(self.describe(*each) for each in wrong[:10])
        assert report(whole=False).totals["truncated_stacks"] == len(truncated), "some are unmarked"
        return truncated

    def describe(self, stop, stack=()):
        true = [(self.find(frame.address), frame.address) for frame in stop.frames]
        true = [(mapping.path, address - mapping.bias) for mapping, address in true]
        return " but hotbin has ".join(
            " ".join(f"{os.path.basename(path)}+{address:x}" for path, address in frames)
            for frames in (true, stack)
            if frames
        )

    def assert_whole(self, capture, unless=lambda stop: False):
        unexpected = [stop for stop in self.check(capture) if not unless(stop)]
        assert not unexpected, "\n".join(map(self.describe, unexpected[:10]))

    def is_in_vdso(self, stop):
        return self.find(stop.registers[PC]).path == "[vdso]"


def trace_c(*flags, signal_interval=0, **environment):
    sources = PROGRAMS / "stepped_aarch64.c", PROGRAMS / "frames_aarch64.S"
    target = "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-Wl,-z,lazy"
    run("clang", *target, "-O2", *flags, *sources, "-o", "stepped")
    signals = {"signals": GDB_SIGNALS, "signal_interval": signal_interval or -1}
    with emulating("./stepped", **environment) as emulator:
        trace = Trace(emulator, "stepped", "walk", **signals)
        trace.add_jit_code(emulator)
    if signal_interval:
        trace.add_vdso()
    assert len(trace.stops) > 500
    return trace


def is_in_handler(stop):
    """A callchain has the interrupted function's link register, but not its program counter."""
    return any(not frame.is_caller for frame in stop.frames[1:])


@pytest.mark.parametrize(
    "flags",
    [
        ("-fomit-frame-pointer",),
        ("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-no-pie"),
        ("-march=armv8.3-a", "-mbranch-protection=pac-ret+leaf+b-key", "-fomit-frame-pointer"),
    ],
    ids=" ".join,
)
def test_every_instruction_has_its_whole_stack(flags):
    trace = trace_c(*flags, signal_interval=23)
    trace.assert_whole(WHOLE_DUMP, unless=trace.is_in_vdso)


def test_pages_of_64_kib():
    """Such a kernel maps lld's code together with the end of the segment before it."""
    trace = trace_c("-O0", "-static")
    headers = run("readelf", "-lW", "stepped").stdout
    fields = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", headers).groups()
    offset, start, size = (int(field, 16) for field in fields)
    (text,) = (each for each in trace.files if each.start <= start < each.end)
    text.start, text.offset, text.end = start & -65536, offset & -65536, (start + size | 65535) + 1
    trace.mappings = [each for each in trace.mappings if each is text or each not in trace.files]
    assert text.offset < offset - PAGE
    trace.assert_whole(WHOLE_DUMP)


def test_signed_frame_pointer_chains_skip_no_caller():
    """The lazy binder keeps no frame pointer, so it is left out."""
    trace = trace_c("-mbranch-protection=standard", signal_interval=23, LD_BIND_NOW="1")
    assert any(stop.registers[LR] > ADDRESS_MASK for stop in trace.stops)

    trace.assert_whole(WHOLE_DUMP, unless=trace.is_in_vdso)
    trace.assert_whole(SHORT_DUMP, unless=is_in_handler)

    # In a recursive function's prologue, the link register looks like a left-over one.
    assert len([stop for stop in trace.check(CHAIN_AND_LR) if not is_in_handler(stop)]) < 10
    assert "link register" not in trace.messages

    # Without it, a handler that has no frame cannot be told from any other leaf.
    trace.stops = [stop for stop in trace.stops if not is_in_handler(stop)]
    assert len(trace.check(CHAIN_ONLY)) < 0.05 * len(trace.stops)
    assert "link register" in trace.messages


def test_callchains_stop_at_code_without_frame_pointers():
    """clang then saves x29 beside x30 in some functions, which looks like a frame record."""
    trace = trace_c("-fomit-frame-pointer")
    trace.assert_whole(WHOLE_DUMP)
    assert trace.check(SHORT_DUMP)
    assert trace.check(CHAIN_AND_LR)


@pytest.mark.parametrize("go", ["go", *golang.OTHER_TOOLCHAINS])
def test_go(go):
    program = golang.build("stepped_aarch64.go", go=go, flags=["-ldflags=-w"], GOARCH="arm64")
    with emulating(program, GODEBUG="asyncpreemptoff=1") as emulator:
        trace = Trace(emulator, program, "main.walk")
    assert len(trace.stops) > 100
    trace.assert_whole(WHOLE_DUMP)
