# SPDX-License-Identifier: GPL-3.0-or-later
"""`./bootstrap demo`, in a small tree whose Makefile only links to the hotbin under test."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import needs, ordinary_user, run
from harness.driver import Hotbin
from harness.places import SOURCE

MAX_LINES = 79
BUILD_OUTPUT = "compiling a thousand files"
SUMMARY = re.compile(r"hotbin: (\d+ samples, 0 lost|threads spent|next:)")
ABOUT_PRIVILEGES = re.compile("kernel's part of each stack is not seen|without BPF capture")


def run_demo(user, recipe, **options):
    """dpkg-query is replaced by one that finds every package, so that nothing is installed."""
    shutil.copy(SOURCE / "bootstrap", ".")
    shutil.copytree(SOURCE / "demo", "demo")
    Path("dpkg-query").write_text("#!/bin/sh\necho install ok installed\n")
    Path("dpkg-query").chmod(0o755)
    run("mkdir", "-p", "build/default", **user.identity)
    Path("build/default/Makefile").write_text(f"all: ; @echo {BUILD_OUTPUT}; {recipe}\n")

    environment = {**os.environ, "PATH": f"{Path.cwd()}:{os.defpath}", "MAKEFLAGS": ""}
    return run("./bootstrap", "demo", env=environment, **user.identity, **options)


def heaviest_own_function(tree):
    """Of the functions in demo/shop.c, the innermost that has most of the tree's time."""
    rows = re.findall(r"^\S+ +\S+ +\S+ +([\d.]+) +shop +(\w+)$", tree, re.MULTILINE)
    return [function for share, function in rows if float(share) > 50][-1]


@needs.unwinding.mark
@pytest.mark.parametrize("is_root", [True, False], ids=["root", "ordinary"])
def test_it_shows_the_hot_spot_and_the_wait_briefly_and_without_warnings(is_root):
    (needs.root if is_root else needs.default_paranoia).require()
    needs.libc_debug_file.require()
    user = Hotbin() if is_root else ordinary_user()
    user.require_sampling()

    demo = run_demo(user, f"ln -s {user.program} hotbin")

    output = demo.stdout + demo.stderr
    assert len(output.splitlines()) <= MAX_LINES
    assert BUILD_OUTPUT not in output
    assert BUILD_OUTPUT in Path("build/demo/build.log").read_text()

    _, _, _, threads, running, blocked, _ = demo.stdout.split("\n$ ")
    assert re.search(r"^ +running +preempted +blocked .*\n.* shop ", threads, re.MULTILINE)
    assert heaviest_own_function(running) == "is_duplicate"
    assert heaviest_own_function(blocked) == "charge_cards"
    assert Path("build/demo/shop.html").read_text().lower().startswith("<!doctype html>")

    messages = demo.stderr.splitlines()[1:]
    warnings = [line for line in messages if not SUMMARY.match(line)]
    if not (is_root and needs.bpf_waits.is_met()):
        warnings = [line for line in warnings if not ABOUT_PRIVILEGES.search(line)]
    assert warnings == []
    assert len(set(messages)) == len(messages)


def test_a_failed_build_shows_its_log():
    demo = run_demo(Hotbin(), "false", status=1)
    assert BUILD_OUTPUT in demo.stderr
    assert demo.stdout == ""
