# SPDX-License-Identifier: GPL-3.0-or-later
"""The rows of the table of results."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from statistics import median

HEADING = "| | hotbin | perf | ratio | target | result |\n|---|--:|--:|--:|---|---|"


@dataclass(frozen=True)
class Figure:
    what: str
    hotbin: str
    perf: str
    ratio: str
    target: str
    result: str

    def markdown(self) -> str:
        return f"| {' | '.join(astuple(self))} |"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Round by round, so that a slow spell of the machine cancels out."""
    return [our / their for our, their in zip(ours, theirs, strict=True)]


def ratio_figure(
    what: str, ours: Sequence[float], theirs: Sequence[float], unit: str, limit: float
) -> Figure:
    """Compares amounts with a target for their ratio."""
    ratio = median(ratios(ours, theirs))
    return Figure(
        what,
        hotbin=f"{median(ours):,.1f} {unit}",
        perf=f"{median(theirs):,.1f} {unit}",
        ratio=f"{ratio:.3f}" if ratio >= 0.01 else f"{ratio:.5f}",
        target=f"at most {limit:g}",
        result=verdict(ratio <= limit),
    )


def time_figure(what: str, ours: Sequence[float], theirs: Sequence[float], limit: float) -> Figure:
    """The same, for times in seconds."""
    return ratio_figure(what, [1000 * t for t in ours], [1000 * t for t in theirs], "ms", limit)
