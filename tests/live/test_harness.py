# SPDX-License-Identifier: GPL-3.0-or-later
"""The suite can fail: an unexpected skip is a failure, and every rerun is shown."""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import run
from harness.places import SOURCE

CASES = """
import pytest
from harness import require_tools, run
from harness.profile import Disturbed

def test_unlisted(): pytest.skip("the weather is bad")
def test_misspelt_tool(): require_tools("no-such-tool")
def test_false_reason(): pytest.skip("hotbin's tests need this")
def test_status_77(): run("sh", "-c", "exit 77")
def test_xfail(): pytest.xfail("known")
@pytest.mark.skip(reason="later")
def test_marked(): pass
def test_expected(): pytest.skip("only 'make check' runs unit tests")

runs = []
def test_disturbed_once():
    runs.append(1)
    if len(runs) == 1: raise Disturbed("too short: details")
def test_always_disturbed(): raise Disturbed("too long: details")

from harness import needs
needs.Need(lambda: True, "hotbin's tests need this")
"""


def test_unexpected_skips_fail_and_reruns_are_shown():
    shutil.copy(SOURCE / "tests" / "conftest.py", ".")
    Path("test_cases.py").write_text(CASES)
    Path("test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')\n")
    environment = {**os.environ, "PYTHONPATH": SOURCE / "tests"}
    environment.pop("HOTBIN_UNIT_TESTS", None)
    command = sys.executable, "-B", "-m", "pytest", "-rA", "--continue-on-collection-errors"
    output = run(*command, env=environment, status=1).stdout

    assert set(re.findall(r"^(?:FAILED|ERROR) \S*test_([\w.]+)(?: |$)", output, re.M)) == {
        *("unlisted", "misspelt_tool", "false_reason", "status_77", "xfail", "marked"),
        *("always_disturbed", "module.py"),
    }
    reruns = sorted(re.findall(r"^RERUN \S+::test_(.*)", output, re.M))
    assert reruns == ["always_disturbed: too long"] * 2 + ["disturbed_once: too short"]
    assert output.endswith("1 passed, 8 failed, 1 skipped\n")
