# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds Go programs, and reads pprof profiles frame by frame."""

import os
import re
from collections import Counter

from .consumers import pprof
from .places import CACHE, PROGRAMS
from .processes import require_tools, run

# Other `go` commands to test with, separated by colons. They also get the slower builds.
OTHER_TOOLCHAINS = [path for path in os.environ.get("HOTBIN_TEST_GO", "").split(":") if path]


def build(*sources, go="go", flags=(), **settings):
    require_tools(go)
    environment = {
        **os.environ,
        "CC": "gcc",
        "CGO_ENABLED": "0",
        "GOCACHE": str(CACHE.absolute() / "go"),
        "GOPATH": os.getcwd(),
        **settings,
    }
    run(go, "build", "-o", "app", *flags, *(PROGRAMS / name for name in sources), env=environment)
    return "./app"


def read_stacks(path):
    """The samples of each stack: a tuple of "FUNCTION FILE:LINE", innermost first."""
    samples, rest = pprof(path, "-raw", "-symbolize=none").split("\nLocations\n")
    locations = {}
    for number, text in re.findall(r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {9,}\S.*)*)", rest, re.M):
        lines = (re.sub(r"( s=\d+.*)?$", "", line.strip()) for line in text.split("\n"))
        locations[number] = tuple(lines)

    stacks = Counter()
    for count, numbers in re.findall(r"^ +(\d+)[ \d]*: ([\d ]+)$", samples, re.M):
        stacks[sum((locations[number] for number in numbers.split()), ())] += int(count)
    return stacks
