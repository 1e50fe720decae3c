# SPDX-License-Identifier: GPL-3.0-or-later
"""The same jobs, as hotbin's and as perf's command lines. Both use the working directory."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from .running import Command, run


@dataclass(frozen=True)
class Totals:
    samples: int
    lost: int
    unmapped: int
    missed: int = 0


@dataclass(frozen=True)
class Hotbin:
    program: Path

    def record(self, command: Command, hertz: int = 1000, options: Command = ()) -> Command:
        sampling = ["-e", "cpu-clock", "-F", str(hertz)]
        return [self.program, "record", *sampling, *options, "--", *command]

    def report_symbols(self) -> Command:
        return [self.program, "report", "-l"]

    def files(self) -> list[Path]:
        return [path for path in Path("hotbin_data").rglob("*") if path.is_file()]

    def counts(self) -> dict[str, int]:
        return dict(json.loads(run([self.program, "report", "--format=json"]))["totals"])

    def whole_share(self) -> float:
        totals = self.counts()
        return 1 - totals["truncated_stacks"] / totals["stacks"]

    def totals(self) -> Totals:
        totals = self.counts()
        return Totals(
            totals["samples"], totals["lost"], totals["unmapped"], totals.get("missed", 0)
        )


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
