# SPDX-License-Identifier: GPL-3.0-or-later
"""DWARF packages and supplements give every command what ordinary DWARF gives it."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import exact, hotbin, report, require_tools, run

PROGRAM = """#include <sys/mman.h>
struct shared { long a, b, c, d; struct shared *next; } list;
static inline __attribute__((always_inline)) void touch(volatile char *page) { *page = 1; }
static inline __attribute__((always_inline)) void step(void)
{ touch(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }
int main(void) { for (int i = 0; i < 50; i++) step(); }
"""

RUST = """#[inline(always)]
fn touch(page: &mut u8) { unsafe { std::ptr::write_volatile(page, 1) } }
#[inline(never)]
fn fill(bytes: &mut [u8]) { for page in bytes.chunks_mut(1 << 21) { touch(&mut page[1 << 20]) } }
fn main() { fill(&mut vec![0; 50 << 21]) }
"""


def build(form):
    """The directory is private, so a report that root runs must go through its broker."""
    Path("work").mkdir(0o700)
    Path("work/main.c").write_text(PROGRAM)
    flags = ["-gsplit-dwarf"] if form == "dwp" else []
    run("gcc", "-O2", "-gdwarf-4", *flags, "main.c", "-o", "app", cwd="work")
    if form == "dwp":
        run("dwp", "-e", "app", cwd="work")
        next(Path("work").glob("*.dwo")).unlink()
    elif form == "sup":
        shutil.copy("work/app", "work/twin")
        run("dwz", "-5", "-m", "common", "app", "twin", cwd="work")


def answers(*where):
    commands = [
        ("report", "--by=symbol,line", "--format=csv"),
        ("annotate", "--source", "--assembly"),
        ("export", "--format=folded"),
        ("export", "--format=llvm"),
    ]
    outputs = (hotbin(*command, "-i", "main,touch", *where).stdout for command in commands)
    # A listing starts with a comment about the command line and the machine.
    return [re.sub(r"\A/\*.*?\*/", "", output, flags=re.DOTALL) for output in outputs]


@pytest.mark.parametrize("form, tool", [("dwp", "dwp"), ("sup", "dwz")])
def test_all_commands_and_an_archive_agree_with_ordinary_dwarf(form, tool):
    require_tools(tool)
    build("plain")
    exact.record("work/app")
    wanted = answers()
    assert "main;step;touch 50" in wanted[2]

    shutil.rmtree("work")
    build(form)
    exact.record("work/app")
    assert answers() == wanted

    hotbin("archive", "-x", "--with-sources", "-o", "packed")
    shutil.rmtree("work")
    assert answers("archive:packed") == wanted


def test_a_missing_package_is_reported_and_found_on_the_image_path():
    require_tools("dwp")
    build("dwp")
    exact.record("work/app")
    os.renames("work/app.dwp", "store/app.dwp")
    without = hotbin("export", "--format=folded")
    assert "touch" not in without.stdout
    assert "app: inlined calls are missing: for app-main.dwo, no .dwo or .dwp" in without.stderr
    assert "archived without some inlined calls" in hotbin("archive", "-x", "-o", "packed").stderr

    found = hotbin("export", "--format=folded", "--image-path=store")
    assert "main;step;touch 50" in found.stdout
    assert "missing" not in found.stderr


def test_dwo_files_with_absolute_names_are_archived():
    Path("main.c").write_text(PROGRAM)
    run("gcc", "-O2", "-g", "-gsplit-dwarf", "-c", "main.c", "-o", Path("main.o").absolute())
    run("gcc", "main.o", "-o", "app")
    exact.record("./app")
    hotbin("archive", "-x", "-o", "packed")
    os.remove("main.dwo")
    assert (
        "main;step;touch 50" in hotbin("export", "--format=folded", "-x", "archive:packed").stdout
    )


def test_the_package_that_rustc_writes():
    require_tools("rustc")
    Path("app.rs").write_text(RUST)
    flags = ["-Zunstable-options", "-Csplit-debuginfo=packed"]  # stable only from Rust 1.65
    run("rustc", "-O", "-g", *flags, "app.rs", env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    assert not list(Path().glob("*.dwo"))
    exact.record("./app")
    assert "app::fill;app::touch;" in hotbin("export", "--format=folded").stdout
    assert report().samples(symbol="app::fill") >= 50
