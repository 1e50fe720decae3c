# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests share: building programs, running hotbin, and reading its reports.

Each test starts in an empty directory of its own. A typical one is:

    def test_time_is_shared_out():
        record(build("burn.c"), 50, 100)
        report().assert_shares({"alpha": 1, "beta": 2})
"""

from . import needs
from .driver import Hotbin, assert_refused, ordinary_user
from .processes import require_tools, run
from .profile import Profile
from .programs import addresses, build, build_library, rename_symbols, sections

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
    "start_recording",
]
