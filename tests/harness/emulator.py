# SPDX-License-Identifier: GPL-3.0-or-later
"""Single-steps an aarch64 program under qemu-user, and knows its true stack at each instruction.

The truth is a shadow stack, which grows at each call and signal and shrinks at each return. It
uses neither unwind data nor anything on the real stack.
"""

import contextlib
import itertools
import os
import re
import socket
import struct
import subprocess
import time
from dataclasses import dataclass

from .processes import TIMEOUT, words

SYSROOT = "/usr/aarch64-linux-gnu"
FP, LR, SP, PC = 29, 30, 31, 32
ADDRESS_MASK = (1 << 48) - 1
SVC = 0xD4000001
RT_SIGRETURN = 139
OUTER_FRAME_BYTES = 2048


@dataclass(frozen=True)
class Frame:
    address: int  # in a caller, the return address
    is_caller: bool = False
    is_trampoline: bool = False  # that a signal handler returns to


@dataclass
class Stop:
    registers: tuple
    stack: bytes  # from the stack pointer up
    frames: list  # innermost first, out to the caller of the function that is stepped


def is_call(word):
    return word >> 26 == 0b100101 or word & 0xFEFFF000 == 0xD63F0000


def is_return(word):
    return word & 0xFFFFF000 == 0xD65F0000


class Emulator:
    """A client of qemu's gdb stub."""

    def __init__(self, pid, connection, memory):
        self.pid = pid
        self.connection = connection
        self.memory = memory

    def ask(self, request):
        self.connection.sendall(b"$%s#%02x" % (request.encode(), sum(request.encode()) % 256))
        answer = b""
        while answer[-3:-2] != b"#":
            part = self.connection.recv(4096)
            assert part, f"qemu ended at the request {request}"
            answer += part
        self.connection.sendall(b"+")
        return answer[answer.index(b"$") + 1 : -3].decode()

    def registers(self):
        return struct.unpack_from("<33Q", bytes.fromhex(self.ask("g")))

    def read(self, address, size):
        """qemu-user keeps the program's memory at the same addresses in its own."""
        return os.pread(self.memory, size, address)

    def instruction(self, address):
        return int.from_bytes(self.read(address, 4), "little")

    def load_bias(self):
        return int(re.match("Text=([0-9a-f]+)", self.ask("qOffsets"))[1], 16)

    def run_to(self, address):
        """Returns the thread that got there."""
        assert self.ask(f"Z0,{address:x},4") == "OK"
        thread = re.fullmatch("T05thread:(.*);", self.ask("c"))[1]
        assert self.ask(f"z0,{address:x},4") == self.ask(f"Hg{thread}") == "OK"
        return thread

    def step(self, thread, signal=0):
        """`signal` has gdb's number. Any that the program sends itself is dropped."""
        action = f"S{signal:02x}" if signal else "s"
        while not self.ask(f"vCont;{action}:{thread}").startswith("T05"):
            action = "s"
        return self.registers()


class ShadowStack:
    def __init__(self, return_address):
        self.outer = [Frame(return_address, is_caller=True)]
        self.handlers = 0

    def interrupt(self, address, trampoline):
        self.outer += [Frame(address), Frame(trampoline, is_trampoline=True)]
        self.handlers += 1

    def resume(self):
        self.handlers -= 1
        return self.outer.pop().address

    def execute(self, address, word, next_address):
        if is_call(word):
            self.outer.append(Frame(address + 4, is_caller=True))
        elif is_return(word):
            assert self.outer.pop().address == next_address


def step_through(emulator, function, signals=(), signal_interval=0):
    """Yields a Stop for each instruction of one call of `function`, and of all that it calls.

    Outside their handlers, the program gets one of `signals` after each so many instructions.
    """
    thread = emulator.run_to(function)
    registers = emulator.registers()
    top = registers[SP] + OUTER_FRAME_BYTES
    shadow = ShadowStack(registers[LR])
    signals = itertools.cycle(signals)
    undisturbed = 0

    while shadow.outer:
        pc, sp = registers[PC], registers[SP]
        yield Stop(registers, emulator.read(sp, top - sp), [Frame(pc), *reversed(shadow.outer)])

        undisturbed += not shadow.handlers
        if undisturbed == signal_interval:
            undisturbed = 0
            registers = emulator.step(thread, next(signals))
            shadow.interrupt(pc, registers[LR] & ADDRESS_MASK)
            continue

        is_sigreturn = registers[8] == RT_SIGRETURN
        registers = emulator.step(thread)
        if emulator.instruction(pc) == SVC:
            # qemu may run one more instruction before it stops.
            pc = shadow.resume() if is_sigreturn else pc + 4
            if pc == registers[PC]:
                continue
        shadow.execute(pc, emulator.instruction(pc), registers[PC])


@contextlib.contextmanager
def emulating(program, **environment):
    """The program is stopped at its entry, and is killed when the block ends."""
    # The default algorithm for signatures is slow to emulate.
    command = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", SYSROOT, "-g", "gdb.socket"]
    with contextlib.ExitStack() as stack:
        qemu = stack.enter_context(
            subprocess.Popen(words([*command, program]), env=os.environ | environment)
        )
        stack.callback(qemu.kill)
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        deadline = time.monotonic() + TIMEOUT
        while connection.connect_ex("gdb.socket"):
            assert qemu.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        connection.settimeout(TIMEOUT)
        memory = stack.enter_context(open(f"/proc/{qemu.pid}/mem", "rb", buffering=0))
        yield Emulator(qemu.pid, connection, memory.fileno())
