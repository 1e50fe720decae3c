# SPDX-License-Identifier: GPL-3.0-or-later
"""Where things are. The defaults follow ./hotbin to its build; make and .ci/run set others."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "tests" / "programs"
BUILD = Path(os.environ.get("HOTBIN_BUILD", (SOURCE / "hotbin").resolve().parent))
CACHE = Path(os.environ.get("HOTBIN_TEST_CACHE", BUILD / "build" / "programs"))
HOTBIN = BUILD / "hotbin"
XML_SCHEMA = SOURCE / "report" / "hotbin-report.xsd"
JSON_SCHEMA = SOURCE / "report" / "hotbin-report.schema.json"
SHARED = Path(os.environ.get("HOTBIN_SHARED", SOURCE.parent / "shared"))
