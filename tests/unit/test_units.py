# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs each case of the cmocka programs in a process of its own."""

import os
import resource
import subprocess

import pytest
from harness import needs
from harness.places import BUILD

# With the timeout below, this shows that the tests of limits get their refusals cheaply.
MAX_MEMORY = 1 << 30


def limit_memory():
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, hard))


def run(program, **variables):
    return subprocess.run(
        [BUILD / program],
        env={**os.environ, **variables},
        cwd=BUILD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=120,
        preexec_fn=limit_memory if needs.no_sanitizer.is_met() else None,
    )


def cases():
    if not needs.unit_tests.is_met():
        yield pytest.param(None, None, marks=needs.unit_tests.mark)
    threaded = os.environ.get("HOTBIN_THREADED_TESTS", "").split()
    for program in os.environ.get("HOTBIN_UNIT_TESTS", "").split():
        listing = run(program, HOTBIN_LIST_CASES="1")
        assert listing.returncode == 0 and listing.stdout, f"{program}: {listing.stdout}"
        area = program.removeprefix("tests/unit/").removesuffix(".test")
        marks = [pytest.mark.threaded] if program in threaded else []
        for case in listing.stdout.splitlines():
            yield pytest.param(program, case, id=f"{area}:{case}", marks=marks)


@pytest.mark.parametrize("program, case", list(cases()))
def test_unit(program, case):
    result = run(program, HOTBIN_CASE=case, CMOCKA_MESSAGE_OUTPUT="STDOUT")
    if result.returncode == 0 and f"[  SKIPPED ] {case}" in result.stdout:
        said = result.stdout.partition("[  SKIPPED ]")[0].splitlines()[-1]
        pytest.skip("no reason given" if said.startswith("[") else said)
    if result.returncode != 0 or f"[       OK ] {case}" not in result.stdout:
        pytest.fail(f"HOTBIN_CASE={case} {program}\n{result.stdout}", pytrace=False)
