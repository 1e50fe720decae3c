# SPDX-License-Identifier: GPL-3.0-or-later
"""record -g on the programs of other compilers, as they build them by default."""

import pytest
from harness import golang, needs, record, require_tools, run
from harness.places import PROGRAMS
from harness.stacks import MAIN, THREAD, Stacks

pytestmark = [needs.x86_64.mark, pytest.mark.usefixtures("capture")]


def stacks_of(*command):
    record(*command, options=["-g"], sampling=("-e", "cpu-clock", "-F", 2000))
    return Stacks("--no-inline")


def test_go():
    stacks_of(golang.build("stacks.go")).assert_callers(
        "main.leaf",
        "runtime.goexit(.abi0)?;runtime.main;main.main;main.mid",
        "runtime.goexit(.abi0)?;main.worker;main.mid",
    )


def test_rust():
    require_tools("rustc")
    run("rustc", "-O", PROGRAMS / "stacks.rs")
    library = "(;[^;]*(std|core|alloc)::[^;]*)+"
    stacks_of("./stacks").assert_callers(
        "stacks::leaf",
        f"{MAIN}{library};stacks::main;stacks::mid",
        f"{THREAD}{library};stacks::worker;stacks::mid",
    )


def test_node_unwinds_through_its_interpreter():
    require_tools("node")
    needs.node_symbols.require()
    work = "for (let i = 0; i < 300; i++) JSON.stringify(Array(10000).fill(i))"
    stacks = stacks_of("node", "--jitless", "-e", work)
    stacks.assert_all(".*Builtin_JsonStringify.*", "_start;.*;node::Start.*Builtin_JsonStringify.*")
