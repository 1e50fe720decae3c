# SPDX-License-Identifier: GPL-3.0-or-later
"""The sessions that are checked in."""

from pathlib import Path

from .places import SOURCE

SESSIONS = SOURCE / "tests" / "sessions"


def stored(name):
    return (SESSIONS / f"{name}.session").read_bytes()


def make_current(content, directory="hotbin_data"):
    current = Path(directory, "current")
    current.parent.mkdir(exist_ok=True)
    current.write_bytes(content)
    return current
