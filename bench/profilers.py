# SPDX-License-Identifier: GPL-3.0-or-later
"""The same jobs, as hotbin's and as perf's command lines. Both use the working directory."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .running import Command, run

CAPTURES = "bpf", "perf"

# The samples of each stack, which is its functions' names from the outermost.
StackCounts = Counter[tuple[str, ...]]


@dataclass(frozen=True)
class Totals:
    """`lost` is all that the kernel counts as lost, since perf cannot tell the kinds apart: samples
    and other records that found a ring full, and ticks that the timer missed.
    """

    samples: int
    lost: int
    unmapped: int

    @property
    def lost_share(self) -> float:
        return self.lost / (self.samples + self.lost)


@dataclass(frozen=True)
class Hotbin:
    program: Path

    def record(self, command: Command, hertz: int = 1000, options: Command = ()) -> Command:
        sampling = ["-e", "cpu-clock", "-F", str(hertz)]
        return [self.program, "record", *sampling, *options, "--", *command]

    def record_wall(self, command: Command, capture: str) -> Command:
        return [self.program, "record", "--wall", f"--capture={capture}", "--", *command]

    def report_symbols(self) -> Command:
        return [self.program, "report", "-l"]

    def files(self) -> list[Path]:
        return [path for path in Path("hotbin_data").rglob("*") if path.is_file()]

    def counts(self) -> dict[str, int]:
        return dict(json.loads(run([self.program, "report", "--format=json"]))["totals"])

    def untruncated_share(self) -> float:
        """By hotbin's own count, so not for a comparison with perf. See stacks.whole_share()."""
        totals = self.counts()
        return 1 - totals["truncated_stacks"] / totals["stacks"]

    def lost_to_full_rings(self) -> int:
        totals = self.counts()
        return totals["lost"] + totals["lost_records"]

    def totals(self) -> Totals:
        totals = self.counts()
        lost = totals["lost"] + totals["lost_records"] + totals["missed"]
        return Totals(totals["samples"], lost, totals["unmapped"])

    def stacks(self) -> StackCounts:
        counts: StackCounts = Counter()
        for line in run([self.program, "export", "--format=folded", "--no-inline"]).splitlines():
            stack, count = line.rsplit(" ", 1)
            counts[tuple(stack.split(";")[1:])] += int(count)
        return counts


class Perf:
    # Without these, perf also reads and caches build ids, and waits for a thread that tracks BPF.
    FASTEST = ("-N", "-B", "--no-bpf-event")
    # Left to itself, perf takes any pipe on stdin or stdout for its data.
    RECORD = ("perf", "record", *FASTEST, "--output=perf.data")
    REPORT = ("perf", "report", "--stdio", "--input=perf.data")

    def record(self, command: Command, hertz: int = 1000, options: Command = ()) -> Command:
        sampling = ["-e", "cpu-clock", "-F", str(hertz)]
        return [*self.RECORD, *sampling, *options, "--", *command]

    def report_symbols(self) -> Command:
        return [*self.REPORT, "-n", "--sort=dso,symbol"]

    def files(self) -> list[Path]:
        return [Path("perf.data")]

    def totals(self) -> Totals:
        no_stacks = ["--no-children", "--call-graph=none", "--no-inline", "--max-stack=0"]
        text = run([*self.REPORT, *no_stacks, "--fields=sample,dso"])
        rows = re.findall(r"^ +(\d+) +(\S+)", text, re.MULTILINE)
        return Totals(
            samples=sum(int(count) for count, _ in rows),
            lost=sum(map(int, re.findall(r"Total Lost Samples: (\d+)", text))),
            unmapped=sum(int(count) for count, image in rows if image == "[unknown]"),
        )

    def stacks(self) -> StackCounts:
        """The thread id gives a line even to a sample that has no frames."""
        script = ["perf", "script", "--input=perf.data", "--fields=tid,ip,sym", "--no-inline"]
        samples = run([*script, "--max-stack=4096"]).strip().split("\n\n")
        return Counter(
            tuple(reversed(re.findall(r"^\t *\w+ (.*)$", sample, re.MULTILINE)))
            for sample in samples
        )
