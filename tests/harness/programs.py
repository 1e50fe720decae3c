# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds the programs in tests/programs, once for all tests and builds, and inspects them."""

import hashlib
import os
import re
import shutil
from functools import cache
from pathlib import Path

from .places import CACHE, PROGRAMS
from .processes import require_tools, run

# Functions stay in source order, so that a decoy lies where the source puts it.
FLAGS = ("-O2", "-g", "-pthread", "-fno-toplevel-reorder")


@cache
def surroundings(compiler):
    """All that a program depends on, apart from its own source and flags."""
    if compiler != "gcc":
        require_tools(compiler)
    headers = sorted(PROGRAMS.glob("*.h"))
    return run(compiler, "--version").stdout + "".join(header.read_text() for header in headers)


def compile_once(source, flags):
    compiler = "g++" if source.suffix == ".cc" else "gcc"
    recipe = repr((surroundings(compiler), source.read_text(), FLAGS, flags))
    cached = CACHE / f"{source.stem}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = cached.with_suffix(f".{os.getpid()}")  # Another process may be building it too.
        run(compiler, *FLAGS, source, *flags, "-o", draft)
        draft.rename(cached)
    return cached


def build(source, *flags, name=None):
    """Puts the program in the working directory, for the test to change as it likes.

    Returns its absolute path, as a string that equals the `image` of its samples.
    """
    program = Path(name or Path(source).stem).absolute()
    program.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(compile_once(PROGRAMS / source, flags), program)
    program.chmod(0o755)
    return str(program)


def build_library(*flags, name="libhot.so"):
    return build("library.c", "-shared", "-fPIC", *flags, name=name)


def addresses(program, *nm_options):
    """Each defined symbol's link address, according to nm."""
    listing = run("nm", "--defined-only", "--without-symbol-versions", *nm_options, program).stdout
    rows = (line.split(" ", 2) for line in listing.splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def sections(program):
    return re.findall(r"^ *\[ *\d+\] (\.\S+)", run("readelf", "-SW", program).stdout, re.MULTILINE)


def rename_symbols(program, names):
    """Gives the functions of many.c these names, which no compiler need accept."""
    run("objcopy", *(f"--redefine-sym=hot{i}={name}" for i, name in enumerate(names)), program)


def split_off(program, debug_file):
    """Strips the program, and links it to its debug file."""
    Path(debug_file).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    assert ".symtab" not in sections(program)
