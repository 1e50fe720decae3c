# SPDX-License-Identifier: GPL-3.0-or-later
"""Each sample goes to the code that was mapped at its address at that moment."""

import re

import pytest
from harness import addresses, exact, needs, report, require_tools, run


@pytest.mark.parametrize("sizes", [(1, 4, 16), (16, 4, 1), (4, 4, 4)], ids=str)
def test_anonymous_code_of_different_lengths_at_one_address(sizes):
    children = exact.record(exact.build("anonymous.c"), 40, *sizes).stdout.split()
    assert len(set(children)) == len(sizes)

    profile = report(by="pid,image,symbol")
    for child in children:
        profile.assert_faults(40, pid=int(child), image="[anon]")


def test_libraries_with_one_base_name_stay_apart():
    first = exact.build_library("-DHOT=first", name="one/libhot.so")
    second = exact.build_library("-DHOT=second", name="two/libhot.so")
    loaded_at = exact.record(exact.build("loader.c"), first, 40, second, 80).stdout.split()
    assert len(set(loaded_at)) == 2

    profile = report()
    profile.assert_faults_by("symbol", {"first": 40, "second": 80})
    assert profile.values("image", symbol="first") == {first}
    assert profile.values("image", symbol="second") == {second}


def test_library_whose_data_mappings_are_executable_too():
    needs.read_implies_exec.require()
    library = exact.build_library("-Wl,-z,noseparate-code,-z,max-page-size=0x10000,-z,relro")
    entry, *maps = exact.record(
        exact.build("loader.c"), "exec-all", library, "40,80", "maps"
    ).stdout.splitlines()

    own = [re.match(r"(\w+)-(\w+) ..(.)", line) for line in maps if line.endswith(library)]
    executable = [range(int(m[1], 16), int(m[2], 16)) for m in own if m[3] == "x"]
    assert len(executable) >= 3 and int(entry, 16) in executable[0]
    assert executable[-1].start - executable[0].start >= 0x10000

    report().assert_faults_by("symbol", {"alpha": 40, "beta": 80}, image=library)


LAYOUTS = {
    "pie": ["-fPIE", "-pie"],
    "fixed": ["-fno-PIE", "-no-pie"],
    "static": ["-static"],
    "32-bit": ["-m32"],
    "two-code-segments": ["-fno-PIE", "-no-pie", "-DFAR", "-Wl,--section-start=.far=0x900000"],
}


@pytest.fixture(params=["bfd", "lld", "mold"])
def linker(request):
    require_tools(f"ld.{request.param}")
    return f"-fuse-ld={request.param}"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_linker_and_layout_gives_the_same_answer(linker, layout):
    if layout == "32-bit":
        needs.programs_32_bit.require()
    program = exact.build("burn.c", linker, *LAYOUTS[layout])

    headers = run("readelf", "-hlW", program).stdout
    assert {
        "pie": re.search(r"Type: +DYN", headers),
        "fixed": re.search(r"Type: +EXEC", headers),
        "static": "INTERP" not in headers,
        "32-bit": "ELF32" in headers,
        "two-code-segments": len(re.findall(r"LOAD .* R E ", headers)) >= 2,
    }[layout]

    exact.record(program, 30, 60)
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60}, image=program)


def test_shared_library_from_every_linker(linker):
    library = exact.build_library(linker)
    exact.record(exact.build("loader.c"), library, "30,60")
    report().assert_faults_by("symbol", {"alpha": 30, "beta": 60}, image=library)


def test_library_loaded_where_another_was():
    first = exact.build_library("-DHOT=first", name="liba.so")
    second = exact.build_library("-DHOT=other", name="libb.so")
    assert addresses(first)["first"] == addresses(second)["other"]
    before, after = exact.record(
        exact.build("loader.c"), first, 50, "unload", second, 100
    ).stdout.split()
    assert before == after

    report().assert_faults_by("symbol", {"first": 50, "other": 100})


def test_code_on_both_sides_of_a_fixed_mapping_keeps_its_names():
    program = exact.build("overlay.c")
    exact.record(program, 50)

    profile = report()
    profile.assert_faults(50, image="[anon]")
    profile.assert_faults(50, image=program, symbol="below")
    profile.assert_faults(50, image=program, symbol="above")


@pytest.mark.threaded
def test_library_mapped_on_one_cpu_and_run_on_another():
    needs.two_cpus.require()
    # The two take turns at one address, so a mapping applied late would give a wrong name.
    first = exact.build_library("-DHOT=first", name="liba.so")
    second = exact.build_library("-DHOT=other", name="libb.so")
    steps = [first, "hop", 10, "unload", second, "hop", 30, "unload"] * 100
    assert len(set(exact.record(exact.build("loader.c"), *steps).stdout.split())) == 1

    profile = report(by="cpu,image,symbol")
    assert len(profile.values("cpu", symbol="first") | profile.values("cpu", symbol="other")) > 1
    profile.assert_faults_by("symbol", {"first": 1000, "other": 3000}, calls=100)
