# SPDX-License-Identifier: GPL-3.0-or-later
"""The row that compares lost samples, by one rule for both profilers."""

from .figures import Figure, verdict
from .profilers import Hotbin, Perf, Totals


def describe(totals: Totals) -> str:
    return f"{totals.lost:,} of {totals.samples + totals.lost:,}"


def loss_figure(what: str, hotbin: Hotbin, perf: Perf, max_share: float = 0) -> Figure:
    """The target concerns full rings alone, because no profiler can prevent a missed tick."""
    ours, theirs = hotbin.totals(), perf.totals()
    overflow = hotbin.lost_to_full_rings()
    return Figure(
        what,
        hotbin=f"{describe(ours)} ({overflow:,} to full rings)",
        perf=describe(theirs),
        ratio=f"{ours.lost_share / theirs.lost_share:.2f}" if theirs.lost else "",
        target=f"under {max_share:.0%} to full rings" if max_share else "0 to full rings",
        result=verdict(overflow == 0 or overflow < max_share * (ours.samples + overflow)),
    )
