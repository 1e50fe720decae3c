# SPDX-License-Identifier: GPL-3.0-or-later
"""A JSON report, and the questions that tests ask of one."""

import json

import pytest

# Timer jitter, a hypervisor, and other tests on the same cores all move shares a little.
TOLERANCE = 0.08

# A call may also fault on the first use of its code's page, and of a page or two of stack.
MAX_FIRST_USE_FAULTS = 3


class Disturbed(AssertionError):
    """The kernel's own work spoilt a measurement. The test is run again, and must then pass."""


class Profile:
    def __init__(self, text):
        document = json.loads(text)
        assert document["schema"] == 1
        self.complete = document["complete"]
        self.duration = document["duration_ns"]
        self.totals = document["totals"]
        self.rows = document["rows"]

    def __repr__(self):
        return f"Profile({self.totals}, {self.rows[:12]})"

    def select(self, **wanted):
        return [row for row in self.rows if all(row[key] == wanted[key] for key in wanted)]

    def samples(self, **wanted):
        return sum(row["samples"] for row in self.select(**wanted))

    def period(self, **wanted):
        return sum(row["period"] for row in self.select(**wanted))

    def values(self, key, **wanted):
        return {row[key] for row in self.select(**wanted)}

    def assert_faults(self, count, calls=1, **wanted):
        """The rows hold every page fault of that many calls of a burner. See exact.py."""
        assert 0 <= self.samples(**wanted) - count <= MAX_FIRST_USE_FAULTS * calls, self

    def assert_faults_by(self, key, counts, calls=1, **wanted):
        for value, count in counts.items():
            self.assert_faults(count, calls, **{key: value}, **wanted)

    def assert_shares(self, weights, key="symbol", tolerance=TOLERANCE, **wanted):
        """The rows whose `key` is in `weights` all have samples, and stand in that proportion."""
        periods = {value: self.period(**{key: value}, **wanted) for value in weights}
        assert all(periods.values()), f"some of {periods} are missing from {self}"
        shares = {value: period / sum(periods.values()) for value, period in periods.items()}
        expected = {value: weight / sum(weights.values()) for value, weight in weights.items()}
        assert shares == pytest.approx(expected, abs=tolerance)

    def assert_burned(self, milliseconds, **wanted):
        """The rows hold about that much cpu-clock time.

        Time that a hypervisor steals is sampled but not burned, hence the greater room above.
        """
        found, least = self.period(**wanted) / 1e6, 0.75 * milliseconds
        kernel = sum(row["period"] for row in self.rows if row.get("image") == "[kernel]") / 1e6
        if 0 < found < least <= found + kernel:
            raise Disturbed(f"{found} of {milliseconds} ms, and {kernel} in the kernel: {self}")
        assert least <= found <= 1.6 * milliseconds, self
