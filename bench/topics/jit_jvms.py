# SPDX-License-Identifier: GPL-3.0-or-later
"""Eight JVMs at once, each with a code cache of another size and a hot method of its own."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import run

JVMS = range(8)
SOURCE = """
public class Worker{0} {{
    static long sum;

    static void mix() {{
        for (int i = 0; i < 100000; i++)
            sum = sum * 31 + i % {1};
    }}

    public static void main(String[] arguments) {{
        System.out.println(ProcessHandle.current().pid() + " Worker{0}");
        for (int round = 0; round < 4000; round++)
            mix();
    }}
}}
"""


def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]:
    for jvm in JVMS:
        Path(f"Worker{jvm}.java").write_text(SOURCE.format(jvm, jvm + 3))
    run(["javac", *(f"Worker{jvm}.java" for jvm in JVMS)])
    starts = (f"java -XX:ReservedCodeCacheSize={32 + 48 * jvm}m Worker{jvm} & " for jvm in JVMS)
    said = run(hotbin.record(["sh", "-c", "".join(starts) + "wait"]))
    workers = {int(pid): name for pid, name in re.findall(r"(\d+) (Worker\d)", said)}

    report = json.loads(run([hotbin.program, "report", "--format=json", "--by=pid,image,symbol"]))
    images: Counter[str] = Counter()
    seen, wrong = set(), 0
    for row in report["rows"]:
        images[row["image"]] += row["samples"]
        if name := re.search(r"Worker\d", row["symbol"] or ""):
            seen.add(name[0])
            wrong += row["samples"] * (name[0] != workers.get(row["pid"]))
    named = images["[jit]"] / max(images["[jit]"] + images["[anon]"], 1)
    unmapped = report["totals"]["unmapped"]
    yield Figure(
        "eight JVMs at once, with no flag",
        hotbin=f"{unmapped:,} unmapped, {named:.2%} named, {wrong:,} in the wrong process",
        perf="",
        ratio="",
        target="0 unmapped, 99% named, 0 wrong",
        result=verdict(not unmapped and named >= 0.99 and not wrong and len(seen) == len(JVMS)),
    )
