# SPDX-License-Identifier: GPL-3.0-or-later
"""Where names come from, and that no name is better than a wrong one."""

import os
import platform
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    addresses,
    build,
    build_library,
    exact,
    hotbin,
    needs,
    record,
    rename_symbols,
    report,
    require_sampling,
    run,
    sections,
    split_off,
    start_recording,
)
from harness.attaching import wait_until


@pytest.fixture(params=["sha1", "none"])
def builds(request):
    """Builds one program, with or without a build id, under any name for its hot function."""

    def named(hot, name):
        program = build("burn.c", f"-DHOT={hot}", f"-Wl,--build-id={request.param}", name=name)
        assert (".note.gnu.build-id" in sections(program)) == (request.param != "none")
        return program

    return named


def test_names_outlive_the_binary(builds):
    program, rebuilt = builds("alpha", "program"), builds("decoy", "rebuilt")
    assert addresses(program)["alpha"] == addresses(rebuilt)["decoy"]
    record(program, 30, 60)

    shutil.copyfile(rebuilt, program)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)
    os.unlink(program)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)


@pytest.mark.parametrize("replace", ["cp", "mv"])
def test_two_builds_at_one_path_in_one_recording(builds, replace):
    program, second = builds("first", "program"), builds("other", "second")
    assert addresses(program)["first"] == addresses(second)["other"]
    assert os.path.getsize(program) == os.path.getsize(second)

    script = f"./program 80; read go; {replace} second program; ./program 160; sleep 1; rm program"
    with start_recording("sh", "-ec", script) as collector:
        # A file that is replaced before it has been read gives no names.
        wait_until(lambda: "first" in hotbin("report", "-l", status=None).stdout)
        collector.communicate("\n")
    report().assert_shares({"first": 1, "other": 2}, image=program)


def test_stripped_functions_get_a_row_each_and_no_neighbours_name():
    library = build_library()
    starts = addresses(library)
    run("strip", library)
    exported = addresses(library, "--dynamic")
    assert "alpha" not in exported
    assert max(at for at in exported.values() if at < starts["alpha"]) == starts["decoy_exported"]
    record(build("loader.c"), library, "40,80")

    profile = report()
    profile.assert_burned(120, image=library, symbol=None)
    assert profile.totals["unnamed"] >= profile.samples(image=library, symbol=None)

    text = hotbin("report", "-l", "-t", 5).stdout
    offsets = [int(offset, 16) for offset in re.findall(r"libhot\.so\+0x([0-9a-f]+)", text)]
    assert offsets == [starts["beta"], starts["alpha"]]


@pytest.mark.parametrize("place", ["program.debug", ".debug/program.debug"])
def test_names_from_a_linked_debug_file(builds, place):
    program = builds("alpha", "program")
    split_off(program, place)
    record(program, 30, 60)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)


def test_a_stale_debug_file_is_passed_over(builds):
    program = builds("alpha", "program")
    split_off(program, ".debug/program.debug")
    split_off(builds("decoy", "stale"), "program.debug")
    record(program, 30, 60)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)


def build_twins(second_name="other"):
    """Two builds that differ only in the name of their hot function, and have one build id."""
    flags = ["-g0", "-Wl,--build-id=0x0123456789abcdef"]
    first = build("burn.c", "-DHOT=first", *flags, name="one")
    second = build("burn.c", f"-DHOT={second_name}", *flags, name="two")
    assert (os.path.getsize(first) == os.path.getsize(second)) == (second_name == "other")
    return first, second


@pytest.mark.parametrize("is_stripped", [False, True])
def test_builds_with_one_build_id_keep_their_own_names(is_stripped):
    first, second = build_twins()
    if is_stripped:
        split_off(first, "one.debug")
        split_off(second, "two.debug")
    record("sh", "-c", "./one 20 && ./two 20")
    assert report().values("symbol", image=first) & {"first", "other"} == {"first"}
    assert report().values("symbol", image=second) & {"first", "other"} == {"other"}


def test_builds_with_one_build_id_at_one_path_are_told_apart():
    build_twins()
    record("sh", "-c", "./one 50 && sleep 1 && mv two one && ./one 50")
    text = hotbin("report", "--by", "image,symbol").stdout
    rows = dict(re.findall(r"(one@01234567-\w{8}) +(first|other)", text))
    assert sorted(rows.values()) == ["first", "other"]


def test_a_debug_file_with_the_build_id_and_other_names_is_passed_over():
    first, second = build_twins()
    split_off(first, ".debug/one.debug")
    split_off(second, "one.debug")
    record(first, 20)
    assert report().values("symbol", image=first) & {"first", "other"} == {"first"}


@pytest.mark.parametrize("name", ["other", "a_name_that_makes_the_file_longer"])
def test_a_rebuild_with_the_build_id_and_other_names_is_not_reopened(name):
    first, second = build_twins(name)
    record(first, 20)
    run("strip", "--strip-debug", "--discard-locals", "-R.comment", first)
    assert "<first>" in hotbin("annotate", "--assembly", "-i", "first").stdout

    os.rename(second, first)
    result = hotbin("annotate", "--assembly", "-i", "first", status=1)
    assert "has changed since it was recorded" in result.stderr


def test_archive_and_merge_keep_builds_with_one_build_id_apart():
    first, second = build_twins()
    record("sh", "-c", "./one 20 && ./two 20")
    hotbin("archive", "-o", "packed")
    stored = {path.read_bytes() for path in Path("packed/images").glob("0123*/binary")}
    assert stored == {Path(first).read_bytes(), Path(second).read_bytes()}

    hotbin("merge", "--session-dir=merged", "hotbin_data")
    merged = report("--session-dir=merged")
    assert merged.values("symbol", image=second) & {"first", "other"} == {"other"}


def test_names_from_embedded_mini_debug_data():
    program = build("burn.c")
    run("objcopy", "--only-keep-debug", program, "mini")
    run("objcopy", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", program)
    os.unlink("mini.xz")
    assert ".symtab" not in sections(program)

    record(program, 30, 60)
    report().assert_shares({"alpha": 1, "beta": 2}, image=program)


def test_names_from_the_systems_build_id_tree():
    libc = os.path.realpath(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    build_id = re.search(r"Build ID: (..)(\w+)", run("readelf", "-n", libc).stdout)
    debug_file = f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug"
    if ".symtab" in sections(libc) or not os.path.exists(debug_file):
        pytest.skip("the C library has no separate debug file (libc6-dbg)")

    record(build("caller.c"), "libc", 60)
    profile = report()
    private = addresses(debug_file).keys() - addresses(libc, "--dynamic").keys()
    named = sum(profile.samples(image=libc, symbol=name) for name in private)
    assert named > 0.8 * profile.samples(image=libc)


STUBS = {
    "lazy": (["-fcf-protection=none", "-Wl,-z,lazy"], "-d", lambda text: "NOW" not in text),
    "now": (["-fcf-protection=none", "-Wl,-z,now"], "-d", lambda text: "NOW" in text),
    "ibt": (["-fcf-protection=full", "-Wl,-z,ibtplt"], "-SW", lambda text: ".plt.sec" in text),
}


@pytest.mark.parametrize("kind", STUBS)
def test_plt_stubs_are_named_after_their_target(kind):
    """A timer may never hit so short a piece of code, so the scene takes 50 page faults there."""
    if kind == "ibt" and platform.machine() != "x86_64":
        pytest.skip("IBT exists on x86 only")
    flags, readelf_option, is_that_kind = STUBS[kind]
    program = build("stacks.c", "-fno-builtin", *flags)
    assert is_that_kind(run("readelf", readelf_option, program).stdout)
    exact.record(program, "stubs", 0)

    profile = report()
    profile.assert_faults(50, image=program, symbol="abs@plt")
    assert profile.samples(image=program, symbol=None) <= 1


def test_vdso_functions_are_named():
    record(build("caller.c"), "vdso", 60)
    names = report().values("symbol", image="[vdso]") - {None}
    assert any(re.fullmatch(r"(__vdso_|__kernel_)?(time|clock_getres)", name) for name in names)


def test_kernel_functions_are_named():
    require_sampling("kernel")
    kallsyms = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    needs.kernel_addresses.require()
    record("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=30")

    profile = report("--demangle=none")
    names = profile.values("symbol", image="[kernel]") - {None}
    assert profile.samples(image="[kernel]") > 0.5 * profile.samples()
    assert profile.samples(image="[kernel]", symbol=None) < 0.05 * profile.samples()
    assert names <= {fields[2] for fields in kallsyms}
    assert any(re.search("chacha|random", name) for name in names)


def test_real_cpp_is_demangled():
    program = build("templates.cc")
    assert "_ZN6shapes3BoxIcE4fillEj" in addresses(program)
    record(program, 50)
    report().assert_burned(50, symbol="shapes::Box<char>::fill(unsigned int)")


RECURSIVE = """
#include <sys/mman.h>
static char *pages = (char *)mmap(0, 1 << 24, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
static inline int fib(int n) { *(pages += 4096) = 1; return n < 2 ? n : fib(n - 1) + fib(n - 2); }
namespace {
inline long fib(long n) { *(pages += 4096) = 1; return n < 2 ? n : fib(n - 1) + fib(n - 2); }
}
int main(int argc, char **) { return fib(argc + 9) != fib(argc + 9L); }
"""


def test_a_static_cpp_function_has_one_name_whether_inlined_or_not():
    Path("fib.cc").write_text(RECURSIVE)
    run("g++", "-O2", "-g", "fib.cc", "-o", "program")
    record("./program", sampling=["-e", "page-faults:1"], options=["-g", "--stack-size=2048"])
    stacks = hotbin("export", "--format=folded").stdout
    assert stacks != hotbin("export", "--format=folded", "--no-inline").stdout
    frames = {frame for line in stacks.splitlines() for frame in line.rsplit(" ", 1)[0].split(";")}
    assert {frame for frame in frames if "fib" in frame} == {
        "fib(int)",
        "(anonymous namespace)::fib(long)",
    }


def test_names_are_demangled_only_where_mangled():
    shown = {
        "f": "f",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_RNvNtCs1234_5crate6module3run": "crate::module::run",
        "_Z4worki.cold": "work(int) [clone .cold]",
        "_Z4stepv.llvm.8412": "step() [clone .llvm.8412]",
        "plain.cold": "plain.cold",
        "_Znonsense": "_Znonsense",
        "long" * 5000: "long" * 5000,
    }
    program = build("many.c")
    rename_symbols(program, shown)
    record(program, 10)

    assert report("--demangle=none").values("symbol", image=program) >= set(shown)
    assert report().values("symbol", image=program) >= set(shown.values())
