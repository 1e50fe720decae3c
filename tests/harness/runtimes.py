# SPDX-License-Identifier: GPL-3.0-or-later
"""The Pythons and JDKs to test with: the system's, and those that .ci/runtimes has installed.

HOTBIN_RUNTIMES names a directory with installations such as py3.14t and jdk21.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest


def installed(pattern):
    top = os.environ.get("HOTBIN_RUNTIMES")
    found = (
        [path for path in Path(top).glob("*") if re.fullmatch(pattern, path.name)] if top else []
    )
    return sorted(found, key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)])


def pythons():
    """Parameters that are each the path of an interpreter."""
    others = (pytest.param(top / "bin/python", id=top.name) for top in installed(r"py3\.\d+\w*"))
    return [pytest.param(Path(sys.executable), id="system"), *others]


def jdks():
    """Parameters that are each a directory with `java` and `javac`. The system's may be None."""
    javac = shutil.which("javac")
    others = (pytest.param(top / "bin", id=top.name) for top in installed(r"jdk\d+"))
    return [pytest.param(Path(javac).resolve().parent if javac else None, id="system"), *others]
