# SPDX-License-Identifier: GPL-3.0-or-later
"""The real perf, as a source of recordings and as a second opinion on them."""

import os
import re
from collections import Counter
from pathlib import Path

from . import needs
from .driver import Hotbin
from .processes import require_tools, run

RECORD = ("record", "--no-bpf-event", "--no-buildid-cache", "-F", 2000)
USER_CLOCK = ("-e", "cpu-clock:u")

# Other tests' BPF programs run in any task. perf cannot name those loaded before the recording.
KERNEL_JIT_CODE = "[kernel]", None


def perf(*arguments, **options):
    """Its home is the working directory, so the tester's settings and caches play no part."""
    require_tools("perf")
    return run("perf", *arguments, env={**os.environ, "HOME": os.getcwd()}, **options)


def perf_record(*command, options=(), events=USER_CLOCK, pipe=False, **run_options):
    """Writes ./perf.data, in the file form or the pipe form."""
    Hotbin().require_sampling()
    if not needs.sampling["kernel"].is_met():
        # With -g, perf asks for the kernel's part of each chain even for an event in user code.
        options = ("--user-callchains", *options)
    arguments = (*RECORD, *events, *options, "-o", "-" if pipe else "perf.data", "--", *command)
    with open("perf.data" if pipe else os.devnull, "wb") as output:
        perf(*arguments, stdout=output, **run_options)


def perf_script(*options):
    return perf("script", "-i", "perf.data", "--no-inline", *options).stdout


def perf_counts():
    """The samples of each image and symbol, with hotbin's names for the kernel and vDSO."""
    text = perf_script("-G", "-F", "ip,sym,dso").replace("[kernel.kallsyms]", "[kernel]")
    text = text.replace("[vdso32]", "[vdso]")
    counts = Counter()
    for address, symbol, image in re.findall(r"^ *(\w+) (.*) \((.*)\)$", text, re.M):
        is_jit_code = int(address, 16) >> 63 and re.match(r"\[unknown\]|bpf_", image)
        counts[KERNEL_JIT_CODE if is_jit_code else (image, symbol)] += 1
    return counts


def by_image(counts):
    sums = Counter()
    for (image, _), count in counts.items():
        sums[image] += count
    return sums


def counts_of(profile):
    counts = Counter()
    for row in profile.rows:
        key = KERNEL_JIT_CODE if row["image"] == "[bpf]" else (row["image"], row["symbol"])
        counts[key] += row["samples"]
    return counts


def assert_agrees_with_perf(profile, program):
    """Symbols are compared in the program alone, as libraries have several names for one."""
    ours, theirs = counts_of(profile), perf_counts()
    assert by_image(ours) == by_image(theirs)
    assert profile.samples(image=program) >= 20

    def named(counts):
        return {
            symbol: count
            for (image, symbol), count in counts.items()
            if image == program and symbol and re.fullmatch("[a-z]+", symbol)
        }

    assert named(ours) == named(theirs) != {}


def imported(content, *options, **run_options):
    """Imports text or bytes, by way of a file."""
    is_text = isinstance(content, str)
    Path("input").write_bytes(content.encode(errors="surrogateescape") if is_text else content)
    return Hotbin().run("import", *options, "input", **run_options)
