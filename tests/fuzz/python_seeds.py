# SPDX-License-Identifier: GPL-3.0-or-later
"""The memory of a CPython with one thread and one function, in each kind of layout."""

import struct

BASE = 0x10000
INTERPRETER, THREAD, CFRAME, ROOT, FRAME, ENTRY, CODE, TYPE, NAME, LINES = range(1024, 3584, 256)


def memory(minor, words):
    content = bytearray(3584)
    for offset, value in words.items():
        is_address = isinstance(value, int) and value >= INTERPRETER
        data = value if isinstance(value, bytes) else struct.pack("Q", value + BASE * is_address)
        content[offset : offset + len(data)] = data
    return bytes([minor]) + content


def objects(code_size, name, file, lines, string_size):
    table = memory.__code__.co_linetable[:100]
    return {
        **{CODE + 8: TYPE, TYPE + 32: code_size},
        **{CODE + name: NAME, CODE + file: NAME, CODE + lines: LINES},
        **{CODE + 40: 1, CODE + 68: b"\1\0\0\0\1"},
        **{NAME + 16: 4, NAME + 32: 0x64, NAME + string_size: b"name"},
        **{LINES + 16: len(table), LINES + 32: table},
    }


def debug_offsets():
    """Those of 3.13, each group with a size that admits any offset."""
    offsets = dict.fromkeys((3, 6, 19, 28, 34, 44, 46, 64, 67), 1000)
    offsets |= {5: 632, 9: 72, 21: 8, 22: 16, 23: 56, 24: 136, 29: 8, 31: 56, 33: 70}
    offsets |= {35: 112, 37: 128, 38: 136, 39: 68, 43: 192, 45: 8, 47: 24}
    offsets |= {65: 16, 66: 32, 68: 32, 69: 16, 70: 40}
    return {0: b"xdebugpy\xf0\0\x0d\3", **{8 * index: value for index, value in offsets.items()}}


def memories():
    old = {32: INTERPRETER, INTERPRETER + 8: THREAD, THREAD + 176: ROOT, THREAD + 24: FRAME}
    old |= {FRAME + 32: CODE, **objects(176, 112, 104, 120, 48)}
    yield from (memory(minor, old) for minor in (9, 10))

    cframes = {40: INTERPRETER, THREAD + 56: CFRAME}
    threads = {INTERPRETER + 16: THREAD, THREAD + 152: ROOT, CFRAME + 8: FRAME, CFRAME + 16: ROOT}
    frame = {FRAME + 32: CODE, FRAME + 56: CODE + 190, FRAME + 68: b"\1"}
    yield memory(11, cframes | threads | frame | objects(184, 128, 112, 136, 48))

    new = {INTERPRETER + 72: THREAD, THREAD + 136: ROOT, **objects(192, 128, 112, 136, 40)}
    new |= {FRAME: CODE, FRAME + 8: ENTRY, FRAME + 56: CODE + 198, ENTRY + 70: b"\3"}
    yield memory(12, cframes | new | {CFRAME: FRAME, CFRAME + 8: ROOT})
    yield memory(13, new | debug_offsets() | {632: INTERPRETER, THREAD + 56: FRAME})
