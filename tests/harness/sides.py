# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes up the two sides of a comparison, by importing the text of `perf script`."""

import shlex

from . import hotbin

SIDES = shlex.split("{ --session-dir=old } { --session-dir=new }")


def samples(count, *stack, image="/x/app", second=100, period=1000000):
    """Text of `perf script`. A frame is a name or an (address, name), the leaf first."""
    frames = [frame if isinstance(frame, tuple) else (address(frame), frame) for frame in stack]
    lines = [f"{at:x} {name}+0x0 ({image})\n" for at, name in frames]
    body = f" {lines[0]}" if len(lines) == 1 else "\n\t" + "\t".join(lines) + "\n"
    return f"app 7 [000] {second}.000000: {period or ''} cpu-clock:{body}" * count


def address(name):
    return 0x1000 + 0x10 * sum(name.encode())


def lost(count):
    return f"app 7 [000] 100.000000: PERF_RECORD_LOST lost {count}\n"


def session(directory, *texts, options=()):
    hotbin("import", "-d", directory, *options, "-", input="".join(texts))
