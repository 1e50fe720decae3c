# SPDX-License-Identifier: GPL-3.0-or-later
"""Tiny programs with Go's tables in each layout. The smallest real one is a megabyte."""

import struct

BASE, TEXT, TABLE, MODULE = 0x10000, 0x10100, 0x10200, 0x10500
FUNCTION_BYTES = 48
X86_64, AARCH64 = 62, 183
MAGIC = {2: 0xFFFFFFFB, 16: 0xFFFFFFFA, 18: 0xFFFFFFF0, 20: 0xFFFFFFF1}

NAMES = b"\0runtime.systemstack\0main.main\0runtime.sigreturn\0inlined\0a.s\0"
FUNCTIONS = b"runtime.systemstack", b"main.main", b"runtime.sigreturn"
CODE = {
    # A switch of stacks, and a function with a prologue that passes itself as the closure.
    X86_64: ("4889dc ffd7 c3", "4883ec10 48896c2408 488d6c2408 488d05ebffffff e8b6ffffff", "0f05"),
    AARCH64: ("7f000091 60003fd6 fe0741f8", "fe0f1ff8 fd831ff8 fd2300d1 fd835ff8", "010000d4"),
}

# Tables of ranges: 0 throughout; 0, 16 and 0 again; 1 throughout; -1, 0 and -1 again.
CONSTANT, FRAME, ONE, INLINED = 1, 4, 11, 14
VALUES = bytes([0, 2, 40, 0, 2, 4, 32, 28, 31, 4, 0, 4, 40, 0, 0, 8, 2, 24, 1, 4, 0])


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def table_and_module(release):
    """The parts of the table lie at fixed offsets. In the oldest layout, all are from its start."""
    index_at = 16 if release == 2 else 80
    names_at, values_at, files_at, tree_at, records_at = 144, 208, 232, 248, 272
    names, values, records = (names_at, values_at, records_at) if release == 2 else (0, 0, 0)
    field, origin = ("I", 0) if release >= 18 else ("Q", TEXT)
    tree = 0 if release >= 18 else TABLE + tree_at

    index, functions = b"", b""
    for number, name in enumerate(FUNCTIONS):
        start = origin + number * FUNCTION_BYTES
        index += struct.pack(f"<2{field}", start, records + len(functions))
        sizes = FRAME if name == b"main.main" else CONSTANT
        tables = (values + table for table in (sizes, ONE, ONE))
        functions += struct.pack(f"<{field}I8x4I", start, names + NAMES.index(name), *tables, 3)
        functions += bytes(4 * (release >= 16) + 4 * (release >= 20))
        functions += struct.pack("<3xB8xI", 5, values + INLINED)
        functions += bytes(-len(functions) % struct.calcsize(field))
        functions += struct.pack(f"<5{field}", *[tree] * 5)
    size = len(FUNCTIONS) * FUNCTION_BYTES
    index += struct.pack(f"<{field}I", origin + size, files_at)
    node = struct.pack("<3I", names + NAMES.index(b"inlined"), 0, 1)

    table = bytearray(records_at) + functions
    for offset, part in {
        0: struct.pack("<I2xBBQ", MAGIC[release], 1, 8, len(FUNCTIONS)),
        index_at: index,
        names_at: NAMES,
        values_at: VALUES,
        files_at: struct.pack("<2I", 2, names + NAMES.index(b"a.s")),
        tree_at: bytes(4 if release == 20 else 12) + node,
    }.items():
        table[offset : offset + len(part)] = part

    if release == 2:
        return table, words(TABLE, len(table), len(table), TABLE + index_at)
    parts = names_at, files_at, names_at, values_at, records_at, index_at
    module = words(TABLE) + b"".join(words(TABLE + part, len(NAMES), 0) for part in parts)
    return table, module + words(0, TEXT, TEXT + size, TEXT) + words(TABLE + tree_at) * 21


def program(machine, release):
    """It has one segment, and no sections."""
    table, module = table_and_module(release)
    code = b"".join(bytes.fromhex(text).ljust(FUNCTION_BYTES, b"\xcc") for text in CODE[machine])
    content = code.ljust(TABLE - TEXT, b"\0") + table.ljust(MODULE - TABLE, b"\0") + module
    size = TEXT - BASE + len(content)
    header = struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 2, machine, 1, TEXT, 64, 0, 0,
                         64, 56, 1, 0, 0, 0)  # fmt: skip
    header += struct.pack("<2I6Q", 1, 7, 0, BASE, BASE, size, size, 4096)
    return header.ljust(TEXT - BASE, b"\0") + content


def programs():
    yield from (program(X86_64, release) for release in MAGIC)
    yield program(AARCH64, 20)
