# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever fields `perf script -F` prints, its text imports as the perf.data does.

HOTBIN_LAYOUTS sets how many layouts each test draws, for a wider search than the usual one.
"""

import os
import random
import re
from collections import Counter

import pytest
from harness import build, hotbin, report
from harness.perf import imported, perf_record, perf_script

LAYOUTS = int(os.environ.get("HOTBIN_LAYOUTS", 6))
NAMES = [
    *("a b c", "worker 2", "worker 12345", "job 1234567890", "plan K", "exactly15 chars"),
    *("1234", "12345", "cc1", "dd 7", "a 1/2", "x [3]", "[kthread]", "(sd-pam)", "kworker/0:1"),
    *("tmux: server", "main:", "a:b: c", "v 1.5: b", "1.123456:", "#1", "Error: x", "buf 4K"),
]
USUAL = "comm pid tid cpu time period event sym symoff dso".split()
OTHERS = (
    "misc tod flags addr data_src weight ins_lat uregs iregs insn insnlen "
    "data_page_size code_page_size srccode"
).split()
RECORD_OTHERS = (
    "-d -W -k mono --sample-cpu --data-page-size --code-page-size --user-regs -I"
).split()
if os.geteuid() == 0:  # Only a privileged user may record physical addresses.
    OTHERS.append("phys_addr")
    RECORD_OTHERS.append("--phys-data")

# What pasting, mail and editors do to a text.
DAMAGE = {
    "none": lambda text: text,
    "tabs to 8 spaces": lambda text: text.expandtabs(),
    "tabs to 1 space": lambda text: text.replace("\t", " "),
    "tabs lost": lambda text: text.replace("\t", ""),
    "indents lost": lambda text: re.sub(r"(?m)^[ \t]+", "", text),
    "double spaced": lambda text: text.replace("\n", "\r\r\n"),
}


def draw_fields(chance):
    fields = {field for field in USUAL if chance.random() < 0.5}
    fields.update(chance.sample(OTHERS, chance.choice([0, 0, 1, 3])))
    if "symoff" in fields:
        fields.add("sym")
    return fields | {"ip"}


def summarize(profile, fields):
    """The samples and periods, as far as the fields tell them apart."""
    counts = Counter()
    for row in profile.rows:
        key = {name: row[name] for name in ("comm", "pid", "tid", "cpu", "event") if name in fields}
        if "dso" in fields:
            key["image"] = row["image"]
        if "sym" in fields:
            key["is_touch"] = row["symbol"] == "touch"  # Libraries have several names for one.
        for weight in {"samples", "period"} & {"samples", *fields}:
            counts[(weight, *key.items())] += row[weight]
    return counts


class Session:
    """What the current session holds."""

    def __init__(self):
        self.profile = report(by="event,comm,pid,tid,cpu,image,symbol", whole=False)
        self.times = re.findall(r"(?m)^ *(\d+\.\d+):", hotbin("script", "-F", "time").stdout)
        self.has_caller = ";work;touch " in hotbin("export", "--format=folded").stdout

    def seen_through(self, fields):
        return {
            "counts": summarize(self.profile, fields),
            "stacks": self.profile.totals["stacks"],
            "times": "time" in fields and self.times,
            "has_caller": "sym" in fields and self.has_caller,
        }


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("chains", [(), ("-g",)], ids=["flat", "chains"])
def test_any_fields_give_what_the_recording_gives(chains, damage):
    # An empty name is nothing but indentation.
    names = NAMES if damage == "indents lost" else [*NAMES, ""]
    events = ("-e", "page-faults/period=2/u", "-e", "minor-faults/period=3/u", "-P")
    program = build("thread_names.c", "-O0", "-pthread")
    perf_record(program, *names, options=(*RECORD_OTHERS, *chains), events=events)
    hotbin("import", "perf.data")
    expected = Session()
    assert expected.profile.values("comm") >= set(NAMES)
    assert expected.has_caller == bool(chains)
    assert len(expected.times) == expected.profile.totals["samples"]

    chance = random.Random(f"{chains}{damage}")
    compared = 0
    for _ in range(LAYOUTS):
        fields = draw_fields(chance)
        if damage.endswith("lost"):
            fields.discard("phys_addr")  # After a chain, only the tabs tell it from a frame.
        layout = ",".join(sorted(fields))
        said = imported(DAMAGE[damage](perf_script("-F", layout))).stderr
        if damage == "indents lost" and re.search("read as a tid|each line was read as", said):
            continue
        assert "skipped" not in said, layout
        assert Session().seen_through(fields) == expected.seen_through(fields), layout
        compared += 1
    assert compared, "hotbin called every layout ambiguous"
