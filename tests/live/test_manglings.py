# SPDX-License-Identifier: GPL-3.0-or-later
"""Names of languages other than C++ and Rust, against the tools that decode them."""

import shutil
from pathlib import Path

from harness import exact, hotbin, rename_symbols, report, require_tools, run
from harness.perf import perf, perf_record

ADA = ["net__send", "net__io__Oeq", "net__flush__2", "net___elabb", "_ada_serve"]
C_BESIDE_ADA = ["a__b", "netx__send"]


def cxxfilt(style, names):
    return run("c++filt", f"--format={style}", *names).stdout.splitlines()


def record_names(names, *flags):
    program = exact.build("many.c", *flags)
    rename_symbols(program, names)
    exact.record(program, 5)
    return program


def shown(*arguments):
    return report(*arguments, whole=False).values("symbol")


def test_d_and_gcj_as_cxxfilt_shows_them():
    of_d = ["_D3std5stdio4File5closeMFNeZv", "_D3app__T3sumTiZQhFNaNbNiNfAiZi", "_Dmain"]
    of_gcj = ["_ZN4java4util4List3addEJbPNS_4lang6ObjectE"]
    record_names(of_d + of_gcj)
    wanted = cxxfilt("dlang", of_d) + cxxfilt("java", of_gcj)
    assert not any(name.startswith("_") for name in wanted)
    assert shown() >= set(wanted)
    assert shown("-i", of_d[0]) == shown("-i", "std.stdio.File.close") == {wanted[0]}


def test_ocaml_and_jvm_names_as_perf_shows_them():
    require_tools("perf")
    names = ["camlStdlib__List__map_236", "camlApp.$3e$3e_12", "La/b/C;run([[JLa/D;Z)V"]
    program = record_names(names)
    ours = shown("-i", ",".join(names))
    assert len(ours) == len(names)

    perf_record(program, 5, events=["-e", "page-faults/period=1/u"])
    theirs = perf("script", "-F", "ip,sym").stdout.splitlines()
    assert ours <= {line.split(None, 1)[1] for line in theirs}


def test_only_the_names_of_ada_units_are_decoded_as_ada():
    Path("binder.c").write_text("short net_E;\nvoid __gnat_initialize(void) {}\n")
    program = record_names(ADA + C_BESIDE_ADA, Path("binder.c").absolute())
    wanted = set(cxxfilt("gnat", ADA) + C_BESIDE_ADA)
    assert "net.send" in wanted
    assert "<net.send>:" in hotbin("annotate", "--assembly").stdout

    shutil.move(program, "elsewhere")
    assert shown() >= wanted
    assert shown("-i", "net__send") == shown("-i", "net.send") == {"net.send"}
    hotbin("merge", "--session-dir=sum", "hotbin_data")
    assert shown("--session-dir=sum") >= wanted


def test_a_c_program_with_such_names_keeps_them():
    Path("other.c").write_text("short net_E;\n")
    record_names(ADA, Path("other.c").absolute())
    assert shown() >= set(ADA)


def test_ada_names_match_those_of_a_session_that_knows_no_units():
    Path("binder.c").write_text("short net_E;\nvoid __gnat_initialize(void) {}\n")
    record_names(ADA)
    record_names(ADA, Path("binder.c").absolute())
    sides = ["{", "session:previous", "}", "{", "session:current", "}"]
    rows = hotbin("report", "-l", *sides).stdout
    assert "net.send" in rows
    assert "net__send" not in rows
