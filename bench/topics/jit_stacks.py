# SPDX-License-Identifier: GPL-3.0-or-later
"""How many stacks are whole in runtimes that generate code."""

from collections.abc import Iterator

from .. import runtimes
from ..figures import Figure, verdict
from ..profilers import Hotbin, Perf
from ..running import run


def measure(hotbin: Hotbin, _perf: Perf) -> Iterator[Figure]:
    for name, command in ("Node", runtimes.node()), ("Java", runtimes.java()):
        run(hotbin.record(command, options=["--jit", "-g"]))
        whole = hotbin.untruncated_share()
        yield Figure(
            f"`--jit -g`, {name}: stacks that hotbin counts as whole",
            hotbin=f"{whole:.2%}",
            perf="",
            ratio="",
            target="at least 95%",
            result=verdict(whole >= 0.95),
        )
