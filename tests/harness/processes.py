# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs commands, with their output captured and their exit status checked."""

import os
import shutil
import subprocess

import pytest

TIMEOUT = 60


def words(arguments):
    return [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in arguments]


def run(*command, status=0, **options):
    """Checks the exit status unless `status` is None. `options` are those of subprocess.run().

    Output is text in which invalid UTF-8 appears as surrogates.
    """
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run(
        words(command), encoding="utf-8", errors="surrogateescape", **{**defaults, **options}
    )
    if status is not None and result.returncode != status:
        shown = " ".join(result.args)[:500]
        pytest.fail(f"{shown!r} gave status {result.returncode}, not {status}:\n{result.stderr}")
    return result


def require_tools(*names):
    """Each name must be in needs.OPTIONAL_TOOLS."""
    __tracebackhide__ = True
    for name in names:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
