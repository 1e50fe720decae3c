# SPDX-License-Identifier: GPL-3.0-or-later
"""How large the HTML page of a large session is, and how soon it opens and answers in Chromium."""

import importlib
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import run

SAMPLES, THREADS = 300_000, 100  # They give over 100,000 different stacks.
OPENING_LIMIT = 2
STEP_LIMIT = 0.5
ROUNDS = 3
# Each is a view's address, and is reached from the first view.
STEPS = {
    "a zoom": "callees=0",
    "inverting": "invert=true",
    "a search": "search=Layer12",
    "a range of time": "time=0.5-4.2",
    "hiding a function": "hidden=1",
    "folding recursion": "fold=true",
}
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def time_to_open(tab: Any) -> float:
    started = time.perf_counter()
    tab.open("page.html")
    while tab.evaluate(f"{PAINTED}.then(() => document.getElementById('status').textContent)"):
        pass
    return time.perf_counter() - started


def time_of_step(tab: Any, address: str) -> float:
    tab.evaluate(f"(location.hash = '', {PAINTED})")
    started = time.perf_counter()
    tab.evaluate(f"(location.hash = '{address}', {PAINTED})")
    return time.perf_counter() - started


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    Path("hotbin_data").mkdir()
    maker = hotbin.program.with_name("bench-threads")
    run(["sh", "-c", f'exec "$0" {SAMPLES} {THREADS} 1 trace >hotbin_data/current', maker])
    run([hotbin.program, "export", "--format=html", "-o", "page.html"])

    # The tests' driver has no type annotations, so the type checker must not follow it.
    with importlib.import_module("tests.harness.chromium").chromium() as tab:
        tab.set_screen(1400, 900)
        opening = median(time_to_open(tab) for _ in range(ROUNDS))
        steps = {
            name: median(time_of_step(tab, address) for _ in range(ROUNDS))
            for name, address in STEPS.items()
        }

    megabytes = Path("page.html").stat().st_size / 1e6
    yield Figure(
        f"the page of {len(hotbin.stacks()):,} stacks, {megabytes:.1f} MB: until it is drawn",
        hotbin=f"{opening:.2f} s",
        perf="",
        ratio="",
        target=f"at most {OPENING_LIMIT} s",
        result=verdict(opening <= OPENING_LIMIT),
    )
    slowest = max(steps, key=steps.__getitem__)
    yield Figure(
        f"the same: the slowest of {len(steps)} steps, which is {slowest}",
        hotbin=f"{1000 * steps[slowest]:.0f} ms (median {1000 * median(steps.values()):.0f})",
        perf="",
        ratio="",
        target=f"at most {1000 * STEP_LIMIT:.0f} ms",
        result=verdict(steps[slowest] <= STEP_LIMIT),
    )
