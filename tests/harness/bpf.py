# SPDX-License-Identifier: GPL-3.0-or-later
"""The BPF objects of a collector that a test has started."""

import contextlib
import ctypes
import os
import re
from functools import cache
from pathlib import Path

HASH, LRU_HASH = 1, 9


@cache
def libbpf():
    return ctypes.CDLL("libbpf.so.1")


def descriptors(pid):
    """The fields in /proc of each descriptor."""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            yield dict(re.findall(r"(?m)^(\w+):\s+(\S+)", path.read_text()))


def objects(pid):
    """Each is a pair such as ("map", 17)."""
    return {
        (kind, int(fields[f"{kind}_id"]))
        for fields in descriptors(pid)
        for kind in ("map", "prog", "link")
        if f"{kind}_id" in fields
    }


def exists(kind, number):
    fd = getattr(libbpf(), f"bpf_{kind}_get_fd_by_id")(number)
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def fill(pid, map_type, entries, count):
    """Adds entries of zeroes to the map that has this type and size."""
    wanted = {"map_type": str(map_type), "max_entries": str(entries)}.items()
    (fields,) = (fields for fields in descriptors(pid) if wanted <= fields.items())
    fd = libbpf().bpf_map_get_fd_by_id(int(fields["map_id"]))
    value = bytes(int(fields["value_size"]))
    for number in range(1, count + 1):
        key = (8 * number).to_bytes(int(fields["key_size"]), "little")
        libbpf().bpf_map_update_elem(fd, key, value, ctypes.c_uint64(0))
    os.close(fd)
