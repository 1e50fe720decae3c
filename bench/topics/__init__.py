# SPDX-License-Identifier: GPL-3.0-or-later
"""One module per topic, found by its name. Each has this function:

    def measure(hotbin: Hotbin, perf: Perf) -> Iterator[Figure]

It runs in an empty working directory.
"""
