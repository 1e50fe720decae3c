# SPDX-License-Identifier: GPL-3.0-or-later
"""-o replaces a file's content, only on success, and changes nothing else about it."""

import os
from pathlib import Path

import pytest
from harness import hotbin
from harness.sessions import make_current, stored

OLD = "an earlier result\n" * 1000
OUT = Path("out")


@pytest.fixture(autouse=True)
def session():
    make_current(stored("1/stacks"))


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize("form", ["gprof", "llvm"])
def test_a_refusal_leaves_the_old_file(form, link):
    Path("target" if link else OUT).write_text(OLD)
    if link:
        link("target", OUT)
    assert hotbin("export", f"--format={form}", "-o", OUT, status=None).returncode > 0
    assert OUT.read_text() == OLD


def test_a_refusal_creates_no_file():
    assert hotbin("export", "--format=gprof", "-o", OUT, status=None).returncode > 0
    assert os.listdir() == ["hotbin_data"]


def test_a_replaced_file_keeps_its_mode():
    OUT.write_text(OLD)
    OUT.chmod(0o640)
    hotbin("report", "-o", OUT)
    assert OUT.read_text() == hotbin("report").stdout
    assert OUT.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["hotbin_data", "out"]


def test_a_symbolic_link_is_written_through():
    Path("target").write_text(OLD)
    OUT.symlink_to("target")
    hotbin("report", "-o", OUT)
    assert OUT.is_symlink()
    assert Path("target").read_text() == hotbin("report").stdout


def test_a_file_behind_a_descriptor_is_written_in_place():
    with OUT.open("w+") as file:
        hotbin("report", "-o", "/dev/stdout", stdout=file)
        assert file.read() == hotbin("report").stdout
