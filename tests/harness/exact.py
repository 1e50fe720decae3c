# SPDX-License-Identifier: GPL-3.0-or-later
"""The harness's functions for tests that count page faults instead of time.

A program built here takes one page fault for each millisecond that it would have burned, and a
recording made here samples every one. So the counts do not depend on the machine's load:

    exact.record(exact.build("burn.c"), 30, 60)
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60})
"""

from functools import partial

from . import attaching, programs
from .attaching import FAULTS
from .driver import Hotbin

FLAG = "-DPAGE_FAULTS"


def build(source, *flags, **options):
    return programs.build(source, FLAG, *flags, **options)


build_library = partial(programs.build_library, FLAG)
record = partial(Hotbin().record, sampling=FAULTS)
start_recording = partial(Hotbin().start_recording, sampling=FAULTS)
watching = partial(attaching.watching, sampling=FAULTS)
