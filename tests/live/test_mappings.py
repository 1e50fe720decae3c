# SPDX-License-Identifier: GPL-3.0-or-later
"""Each sample goes to the code that was mapped at its address at that moment."""

import re

import pytest
from harness import addresses, build, build_library, needs, record, report, require_tools, run


@pytest.mark.parametrize("sizes", [(1, 4, 16), (16, 4, 1), (4, 4, 4)], ids=str)
def test_anonymous_code_of_different_lengths_at_one_address(sizes):
    children = record(build("anonymous.c"), 40, *sizes).stdout.split()
    assert len(set(children)) == len(sizes)

    profile = report(by="pid,image,symbol")
    for child in children:
        profile.assert_burned(40, pid=int(child), image="[anon]")


def test_libraries_with_one_base_name_stay_apart():
    first = build_library("-DHOT=first", name="one/libhot.so")
    second = build_library("-DHOT=second", name="two/libhot.so")
    loaded_at = record(build("loader.c"), first, 40, second, 80).stdout.split()
    assert len(set(loaded_at)) == 2

    profile = report()
    profile.assert_shares({first: 1, second: 2}, key="image")
    assert profile.values("image", symbol="first") == {first}
    assert profile.values("image", symbol="second") == {second}


def test_library_whose_data_mappings_are_executable_too():
    needs.read_implies_exec.require()
    library = build_library("-Wl,-z,noseparate-code,-z,max-page-size=0x10000,-z,relro")
    entry, *maps = record(
        build("loader.c"), "exec-all", library, "40,80", "maps"
    ).stdout.splitlines()

    own = [re.match(r"(\w+)-(\w+) ..(.)", line) for line in maps if line.endswith(library)]
    executable = [range(int(m[1], 16), int(m[2], 16)) for m in own if m[3] == "x"]
    assert len(executable) >= 3 and int(entry, 16) in executable[0]
    assert executable[-1].start - executable[0].start >= 0x10000

    report().assert_shares({"alpha": 1, "beta": 2}, image=library)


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
    program = build("burn.c", linker, *LAYOUTS[layout])

    headers = run("readelf", "-hlW", program).stdout
    assert {
        "pie": re.search(r"Type: +DYN", headers),
        "fixed": re.search(r"Type: +EXEC", headers),
        "static": "INTERP" not in headers,
        "32-bit": "ELF32" in headers,
        "two-code-segments": len(re.findall(r"LOAD .* R E ", headers)) >= 2,
    }[layout]

    record(program, 30, 60)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)


def test_shared_library_from_every_linker(linker):
    library = build_library(linker)
    record(build("loader.c"), library, "30,60")
    report().assert_shares({"alpha": 1, "beta": 2}, image=library)


def test_library_loaded_where_another_was():
    first = build_library("-DHOT=first", name="liba.so")
    second = build_library("-DHOT=other", name="libb.so")
    assert addresses(first)["first"] == addresses(second)["other"]
    before, after = record(build("loader.c"), first, 50, "unload", second, 100).stdout.split()
    assert before == after

    report().assert_shares({"first": 1, "other": 2})


def test_code_on_both_sides_of_a_fixed_mapping_keeps_its_names():
    program = build("overlay.c")
    record(program, 50)

    profile = report()
    profile.assert_burned(50, image="[anon]")
    profile.assert_burned(50, image=program, symbol="below")
    profile.assert_burned(50, image=program, symbol="above")


@pytest.mark.threaded
def test_library_mapped_on_one_cpu_and_run_on_another():
    needs.two_cpus.require()
    # The two take turns at one address, so a mapping applied late would give a wrong name.
    first = build_library("-DHOT=first", name="liba.so")
    second = build_library("-DHOT=other", name="libb.so")
    steps = [first, "hop", 1, "unload", second, "hop", 3, "unload"] * 100
    assert len(set(record(build("loader.c"), *steps).stdout.split())) == 1

    profile = report(by="cpu,image,symbol")
    assert len(profile.values("cpu", symbol="first") | profile.values("cpu", symbol="other")) > 1
    profile.assert_shares({"first": 1, "other": 3})
