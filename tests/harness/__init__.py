# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests share: building programs, running hotbin, and reading its reports.

Each test starts in an empty directory of its own. A typical one is:

    def test_each_function_has_its_own_samples():
        exact.record(exact.build("burn.c"), 50, 100)
        report().assert_faults_by("symbol", {"alpha": 50, "beta": 100})

Only a test that is about time should burn it, with record(), build() and assert_burned().
"""

from . import exact, needs
from .driver import Hotbin, assert_refused, ordinary_user
from .processes import require_tools, run
from .profile import Profile
from .programs import addresses, build, build_library, rename_symbols, sections, split_off

_own = Hotbin()
hotbin = _own.run
record = _own.record
report = _own.report
require_sampling = _own.require_sampling
start_recording = _own.start_recording

__all__ = [
    "Profile",
    "addresses",
    "assert_refused",
    "build",
    "build_library",
    "exact",
    "hotbin",
    "needs",
    "ordinary_user",
    "record",
    "rename_symbols",
    "report",
    "require_sampling",
    "require_tools",
    "run",
    "sections",
    "split_off",
    "start_recording",
]
