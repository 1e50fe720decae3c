# SPDX-License-Identifier: GPL-3.0-or-later
"""Programs for runtimes that generate code. Each is set up in the working directory."""

from pathlib import Path

from .running import Command, run

SCRIPT = """
function makeRows(seed) {
    return Array.from({length: 2000}, (_, i) => ({id: i, key: (i * seed % 997).toString(36)}));
}
function sortRows(rows) {
    return rows.sort((a, b) => a.key < b.key ? -1 : a.key > b.key ? 1 : a.id - b.id);
}
for (let seed = 1; performance.now() < 3000; seed++)
    sortRows(JSON.parse(JSON.stringify(makeRows(seed))));
require("fs").writeFileSync("ended", String(process.hrtime.bigint()));
"""

JAVA = """
import java.util.stream.IntStream;

public class Rows {
    public static void main(String[] words) {
        long end = System.nanoTime() + 3_000_000_000L, total = 0;
        for (int round = 1; System.nanoTime() < end; round++) {
            int seed = round;
            total += IntStream.range(0, 2000).mapToObj(i -> Integer.toString(i * seed % 997, 36))
                .sorted().distinct().mapToInt(String::length).sum();
        }
        System.out.println(total);
    }
}"""


def node(*options: str) -> Command:
    """Its last act is to write the monotonic time, in nanoseconds, to the file `ended`."""
    Path("rows.js").write_text(SCRIPT)
    return ["node", *options, "rows.js"]


def java() -> Command:
    Path("Rows.java").write_text(JAVA)
    run(["javac", "Rows.java"])
    return ["java", "Rows"]
