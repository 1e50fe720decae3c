# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks that includes follow the order of the folders, and that no modules form a cycle.

A module is a .c file together with the .h file of the same name. Run this from the top of the tree.
"""

import argparse
import graphlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

Order = Mapping[str, Sequence[str]]

OWN_FILES = "."

# The layers of each folder that has subfolders, lowest first. A file may include from lower layers
# only, so names that share a layer are independent of each other. "." stands for the folder's own
# files, apart from any module that is listed as "NAME.*".
ORDER: Order = {
    ".": [
        "libbase",
        "libsession",
        "libimage",
        "libmaps",
        "libstack",
        "collector report agents",
        "cli",
        "tests",
        "bench",
    ],
    "libimage": ["machines unwind", "elf", "runtimes", ".", "helper loader"],
    "libmaps": ["mmap_event.*", "procfs.*", "jit kernel", "."],
    "libstack": ["cfi_row.*", "arch", "state.*", "derive", "runtimes", "."],
    "libstack/runtimes": [
        "interpreted_stack.*",
        "function_table.*",
        "interpreter.* runtime_frame.*",
        "runtime.*",
        "cpython hotspot",
        ".",
    ],
    "collector": [
        "commands.*",
        "events",
        "targets",
        "pipeline",
        "sources",
        "registry",
        "jit",
        "record import count",
        ".",
    ],
    "collector/sources": [
        "perf",
        ".",
        "stops",
        "rings",
        "snapshots",
        "bpf switches import",
        "perf_data",
        "script",
    ],
    "collector/sources/bpf": ["kernel", "."],
    "report": [
        "platform",
        "debug",
        "names",
        "data frequency",
        "views",
        "compare",
        "formats",
        "annotate",
        "export",
        "html",
        "archive",
        "merge",
        "script screen",
        "commands",
        ".",
    ],
    "report/formats": [".", "xml"],
    "tests": ["programs"],
}


@dataclass(frozen=True)
class Include:
    file: PurePosixPath
    line: int
    header: PurePosixPath


def read_includes(file: PurePosixPath) -> Iterator[Include]:
    """A quoted name is relative to the including file if it exists there, and else to the top."""
    for number, line in enumerate(Path(file).read_text().splitlines(), start=1):
        if match := re.match(r'\s*#\s*include\s*"(.+?\.[ch])"', line):
            beside = PurePosixPath(os.path.normpath(file.parent / match[1]))
            header = beside if Path(beside).exists() else PurePosixPath(match[1])
            yield Include(file, number, header)


def position(order: Order, file: PurePosixPath) -> list[tuple[int, str]] | None:
    """The layer and the name at each level of the path, or None if the order lacks its folder."""
    steps = []
    for folder, name in zip(reversed(file.parents), file.parts):
        layers = order.get(str(folder), [OWN_FILES])
        ranks = {entry: rank for rank, layer in enumerate(layers) for entry in layer.split()}
        if folder == file.parent:
            name = f"{file.stem}.*" if f"{file.stem}.*" in ranks else OWN_FILES
        if name not in ranks:
            return None
        steps.append((ranks[name], name))
    return steps


def unlisted_folders(order: Order, files: Sequence[PurePosixPath]) -> Iterator[str]:
    for folder in sorted({file.parent for file in files if position(order, file) is None}):
        yield f"{folder}/ is missing from ORDER in .ci/includes.py"


def wrong_directions(order: Order, includes: Sequence[Include]) -> Iterator[str]:
    for include in includes:
        ours, theirs = position(order, include.file), position(order, include.header)
        if ours is None:
            continue  # unlisted_folders() reports it.
        if theirs is not None:
            forks = [(our, their) for our, their in zip(ours, theirs) if our != their]
            if not forks or forks[0][0][0] > forks[0][1][0]:
                continue
        yield f"{include.file}:{include.line}: {include.header} is not in a lower layer"


def cycles(includes: Sequence[Include]) -> Iterator[str]:
    graph: dict[str, set[str]] = defaultdict(set)
    for include in includes:
        module, used = str(include.file.with_suffix("")), str(include.header.with_suffix(""))
        if module != used:
            graph[module].add(used)

    while True:
        try:
            graphlib.TopologicalSorter({key: sorted(graph[key]) for key in sorted(graph)}).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield f"cycle of includes: {' -> '.join(cycle)}"
            graph[cycle[0]].remove(cycle[1])  # Break this cycle, to find the others.


def violations(order: Order, files: Sequence[PurePosixPath]) -> list[str]:
    includes = [include for file in files for include in read_includes(file)]
    return [*unlisted_folders(order, files), *wrong_directions(order, includes), *cycles(includes)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="+", type=PurePosixPath, help="the .c and .h files to check")
    found = violations(ORDER, parser.parse_args().file)
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
