# SPDX-License-Identifier: GPL-3.0-or-later
"""Every option of `browse` and `top` has its effect."""

import os
import shlex
from pathlib import Path

import pytest
from harness import build, exact, require_sampling, require_tools, run
from harness.attaching import FAULTS, wait_until
from harness.driver import with_collector_script
from harness.needs import x86_64
from harness.options import assert_every_option_has_a_row
from harness.places import HOTBIN, PROGRAMS
from harness.tmux import tmux

SOURCE = """
    #include <stdlib.h>
    static inline void inner(volatile char *page) { *page = 1; /* the hot line */ }
    __attribute__((noipa)) void fill(char *pages)
    { for (int i = 0; i < 99; i++) inner(pages + 4096 * i); }
    int main(void) { fill((char *)malloc(1 << 20)); return 0; }
"""
MOVED = "--session-dir=moved"

# The words, the keys, and text that is on the screen only with the first word, or only without it.
BROWSE = [
    ("--session-dir=moved", "", "+moved/app"),
    ("--include-symbols=fill", "", "-_dl_"),
    ("--exclude-symbols=fill", "", "-fill(char*)"),
    ("--focus=fill", "", "-_dl_"),
    ("--show-frames=main", "", "-fill(char*)"),
    ("--hide-frames=main", "o", "-  main  "),
    ("--exclude-dependent", "", "-_dl_"),
    ("--time=+9-", "", "+no sample lies in"),
    ("--since=0s", "", "+no sample lies in"),
    ("--until=1h", "", "+no sample lies in"),
    ("--demangle=none", "", "+_Z4fillPc"),
    ("--long-filenames", "", "+/built/app"),
    ("--no-inline --focus=fill", "", "-(inlined)"),
    (f"--image-path=elsewhere {MOVED}", "a", "+app.cc:"),
    (f"--root=elsewhere {MOVED}", "a", "+the hot line"),
    (f"--search-dirs=sources --image-path=elsewhere {MOVED}", "a", "+a decoy"),
    ("--base-dirs={moved} --search-dirs=sources -pelsewhere " + MOVED, "a", "+the hot line"),
    pytest.param("--syntax=intel", "a", "+BYTE PTR", marks=x86_64.mark),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    require_tools("g++", "tmux")
    root = tmp_path_factory.mktemp("screen")
    for name, session in ("built", "hotbin_data"), ("moved", "sessions"):
        (root / name).mkdir()
        (root / name / "app.cc").write_text(SOURCE)
        run("g++", "-O1", "-g", "app.cc", "-o", "app", cwd=root / name)
        exact.record(f"{name}/app", options=["-g", "--trace", "-d", session], cwd=root)
    os.renames(root / "moved", f"{root}/elsewhere{root}/moved")
    os.rename(root / "sessions", root / "moved")
    (root / "sources/moved").mkdir(parents=True)
    (root / "sources/moved/app.cc").write_text("a decoy\n" * 9)
    (root / "sources/app.cc").write_text(SOURCE)
    for copy in root.glob("sources/**/app.cc"):
        os.utime(copy, (0, 0))  # or a warning that it is newer than the program may show
    return root


def final_screen(terminal, keys):
    """An unknown key makes a message, which shows that the keys before it have been taken."""
    if "hotbin: " not in terminal.wait_until(lambda text: "q quit" in text or "hotbin: " in text):
        terminal.press(*keys, "Z")
        terminal.wait_for("That key does nothing")
    return terminal.screen()


@pytest.mark.parametrize("words, keys, effect", BROWSE)
def test_an_option_of_browse_has_its_effect(project, words, keys, effect):
    words = shlex.split(words.format(moved=project / "moved"))
    for given in False, True:
        with tmux(140, 50) as terminal:
            terminal.start("cd", project)
            terminal.start("clear")
            terminal.start(HOTBIN, "browse", *words[not given :])
            screen = final_screen(terminal, keys)
        assert (effect[1:] in screen) == (given == (effect[0] == "+")), screen


# The collector gets these as they are. test_options_collecting.py has their effects.
PASSED_ON = """--pid=1 --comm=x --user=0 --system-wide --cpu-list=0 --cgroup=/ --events=cycles
    --frequency=7 --wall --callgraph --jit --capture=perf --unwind=fp --stack-size=64 --vmlinux=x
""".split()


def test_top_passes_the_options_of_record_on():
    require_tools("tmux")
    with_collector_script('#!/bin/sh\nprintf "%s " "$@" >words; mv words passed\n')
    with tmux(200, 50) as terminal:
        terminal.start("./hotbin", "top", *PASSED_ON, "--", "ls", "-l")
        wait_until(Path("passed").exists)
    assert (
        " ".join(PASSED_ON).replace("=", " ") + " --callgraph -- ls -l "
        in Path("passed").read_text()
    )


@x86_64.mark
def test_top_has_the_options_of_the_screen():
    require_tools("tmux")
    require_sampling()
    Path("sources").mkdir()
    Path("sources/burn.c").write_text("from elsewhere\n" * 999)
    Path("sources/burn.h").write_text("from elsewhere\n" * 999)
    program = build("burn.c", exact.FLAG, f"-fdebug-prefix-map={PROGRAMS}=/gone")
    own = ["--session-dir=kept", "--syntax=intel", "--base-dirs=/gone", "--search-dirs=sources"]
    with tmux(140, 50) as terminal:
        terminal.start(HOTBIN, "top", *FAULTS, *own, program, 0, 900)
        terminal.wait_for("ENDED", "beta")
        terminal.press("a", "s")
        terminal.wait_for("BYTE PTR", "from elsewhere", "kept/current")
    assert Path("kept/current").exists()
    assert_every_option_has_a_row("top", PASSED_ON + own)


def test_every_option_of_browse_has_a_row():
    assert_every_option_has_a_row("browse", [getattr(row, "values", row)[0] for row in BROWSE])
