# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the chosen topics, and prints their figures as a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import topics
from .figures import HEADING, Figure
from .profilers import Hotbin, Perf
from .running import CommandFailed, run


def describe_machine(hotbin: Hotbin) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{run([hotbin.program, '--version']).strip()} and {run(['perf', '--version']).strip()}, "
        f"Linux {platform.release()}, {len(os.sched_getaffinity(0))} CPUs "
        f"({model[1] if model else platform.machine()})"
    )


def figures_of(topic: str, hotbin: Hotbin) -> Iterator[Figure]:
    module = importlib.import_module(f"{topics.__name__}.{topic}")
    home = Path.cwd()
    with tempfile.TemporaryDirectory(prefix="hotbin-bench-") as scratch:
        os.chdir(scratch)
        try:
            yield from module.measure(hotbin, Perf())
        finally:
            os.chdir(home)


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    known.sort(key=lambda topic: topic == "endurance")  # The longest comes last.
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--hotbin", type=Path, default=Path("hotbin"), help="the program to time")
    parser.add_argument("topic", nargs="*", help=f"any of {', '.join(known)}; by default all")
    arguments = parser.parse_args()

    for topic in arguments.topic:
        if topic not in known:
            parser.error(f"there is no topic '{topic}'; choose from {', '.join(known)}")
    if not shutil.which("perf"):
        sys.exit("bench: perf is missing; install linux-perf (Debian) or linux-tools (Ubuntu)")

    hotbin = Hotbin(arguments.hotbin.resolve())
    print(f"{describe_machine(hotbin)}\n\n{HEADING}", flush=True)
    failed = []
    for topic in arguments.topic or known:
        try:
            for figure in figures_of(topic, hotbin):
                print(figure.markdown(), flush=True)
        except (CommandFailed, OSError) as failure:
            print(f"bench: {topic}: {failure}", file=sys.stderr)
            failed.append(topic)
    if failed:
        sys.exit(f"bench: these topics failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
