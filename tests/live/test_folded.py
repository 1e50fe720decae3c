# SPDX-License-Identifier: GPL-3.0-or-later
"""Code that several functions share says so, and ordinary aliases keep their one name."""

import gzip
import re
from pathlib import Path

import pytest
from harness import hotbin, record, report, require_tools, run
from harness.places import PROGRAMS

SHARED = "never_called | really_called [shared code]"


def record_folded(linker, *flags, compiler="gcc", options=()):
    require_tools(compiler, f"ld.{linker}")
    folding = [] if linker == "bfd" else ["-Wl,--icf=all"]
    program = str(Path("folded").absolute())
    common = ["-O2", "-ffunction-sections", f"-fuse-ld={linker}", "-o", program]
    run(compiler, *common, *folding, *flags, PROGRAMS / "folded.c")
    record(program, sampling=["-e", "page-faults:1"], options=options)
    return program


def names_by_faults(program):
    """Each function that the program calls takes a different number of faults."""
    rows = report().select(image=program)
    return {row["samples"]: row["symbol"] for row in rows if row["samples"] >= 100}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
@pytest.mark.parametrize("compiler", ["gcc", "g++"])
@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
def test_folded_functions_are_all_named(linker, compiler, debug):
    names = names_by_faults(record_folded(linker, debug, compiler=compiler))
    if compiler == "g++":
        assert all("(char*)" in name for name in names.values())
        names = {faults: name.replace("(char*)", "") for faults, name in names.items()}

    assert names[100] == SHARED
    assert names[120] == "crowd_a | crowd_b | crowd_c | crowd_d | 2 more [shared code]"
    assert names[130] == ("aliased::aliased" if compiler == "g++" else "aliased")

    # gold drops the symbols of static functions that it folds, and only debug data counts them.
    if linker != "gold":
        assert names[110] == "static_called | static_unused [shared code]"
    elif debug == "-g":
        assert re.fullmatch(r"static_\w+ \| 1 more \[shared code\]", names[110])


def test_nothing_is_shared_without_folding():
    assert names_by_faults(record_folded("bfd")) == {
        100: "really_called",
        110: "static_called",
        120: "crowd_f",
        130: "aliased",
    }


def test_exported_functions_of_a_stripped_program():
    assert names_by_faults(record_folded("lld", "-rdynamic", "-s"))[100] == SHARED


def test_any_of_the_functions_selects_the_code():
    record_folded("lld", compiler="g++")
    for name in ["crowd_a", "crowd_f", "_Z7crowd_fPc"]:
        assert re.search(
            r"^120 .*crowd_a.*shared code", hotbin("report", "-l", "-i", name).stdout, re.M
        )


def test_every_output_says_that_the_code_is_shared():
    record_folded("lld", "-g", options=["-g", "--stack-size=2048", "--trace"])
    commands = [
        ["report", "-l"],
        ["report", "--callgraph"],
        ["report", "--tree"],
        ["report", "-l", "--format=csv"],
        ["report", "-l", "--format=xml"],
        ["script"],
        ["annotate", "--assembly"],
        ["export", "--format=folded"],
        ["export", "--format=callgrind", "-o", "-"],
    ]
    for command in commands:
        text = hotbin(*command).stdout
        assert SHARED in text, command
        assert not re.search("never_called|really_called", text.replace(SHARED, "")), command

    hotbin("export", "--format=pprof", "-o", "profile.pb.gz")
    assert SHARED.encode() in gzip.decompress(Path("profile.pb.gz").read_bytes())


def test_folded_code_claims_no_lines_or_inlined_calls():
    record_folded("lld", "-g", options=["-g", "--stack-size=2048"])
    stacks = hotbin("export", "--format=folded").stdout
    assert "main;aliased;touch" in stacks
    assert f"main;{SHARED} " in stacks and f"{SHARED};touch" not in stacks
    assert "several functions share their code" in hotbin("annotate", "--source").stderr


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
def test_the_aliases_of_a_static_c_library_keep_one_name(linker):
    require_tools(f"ld.{linker}")
    Path("parse.c").write_text(
        "#include <stdlib.h>\n"
        'int main(void) { for (int i = 0; i < 2000000; i++) strtol("1", 0, 10), free(malloc(1)); }'
    )
    run("gcc", "-static", "-fno-builtin", f"-fuse-ld={linker}", "parse.c", "-o", "parse")
    record("./parse")
    names = report().values("symbol") - {None}
    assert "free" in names
    assert not [name for name in names if "shared" in name and "strto" in name]
