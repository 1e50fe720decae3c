# SPDX-License-Identifier: GPL-3.0-or-later
"""A session's call stacks, and the questions that tests ask of them."""

import re
from collections import Counter

from .driver import Hotbin

# Patterns for frames. The C library's static functions have names only with its debug data.
ANY = "[^;]+"
MAIN = f"_start;__libc_start_main[^;]*;{ANY};main"
THREAD = "[^;]*(clone|thread_start|libc)[^;]*;(start_thread|[^;]*libc[^;]*)"
TRUNCATED = r"\[truncated\]"

LEAST_SAMPLES = 5


class Stacks:
    """`counts` has the samples of each stack: its frames from the outermost, joined by ';'."""

    def __init__(self, *export_options, hotbin=Hotbin()):
        self.profile = hotbin.report()
        self.counts = Counter()
        for line in hotbin.run("export", "--format=folded", *export_options).stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            self.counts[stack.split(";", 1)[1]] += int(count)

        totals = self.profile.totals
        assert sum(self.counts.values()) == totals["stacks"] == totals["samples"]
        assert sum(self.matching(f"{TRUNCATED};.*").values()) == totals["truncated_stacks"]
        assert not self.matching("entry_SYSCALL.*"), "a system call is no thread's entry"

    def matching(self, pattern):
        return {stack: n for stack, n in self.counts.items() if re.fullmatch(pattern, stack)}

    def assert_all(self, chosen, *expected):
        """Each stack that matches `chosen` matches one of `expected`, and each of those is seen.

        Returns their number of samples.
        """
        found = self.matching(chosen)
        wanted = self.matching("|".join(f"(?:{pattern})" for pattern in expected))
        others = {stack: n for stack, n in found.items() if stack not in wanted}

        # The kernel copies a stack without waiting, so a busy page can cut one short.
        is_marked = all(re.match(TRUNCATED, stack) for stack in others)
        assert is_marked and sum(others.values()) <= 1, others
        for pattern in expected:
            assert sum(self.matching(pattern).values()) >= LEAST_SAMPLES, (pattern, self.counts)
        return sum(found.values())

    def assert_callers(self, leaf, *callers):
        """The samples in `leaf` itself have just these chains of callers."""
        return self.assert_all(f"(.*;)?{leaf}", *(f"{chain};{leaf}" for chain in callers))
