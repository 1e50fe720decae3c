# SPDX-License-Identifier: GPL-3.0-or-later
"""Libraries that are mapped from inside an APK, a JAR or any other container."""

import os
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
from harness import exact, hotbin, needs, report, require_tools
from harness.perf import perf_record
from harness.profile import MAX_FIRST_USE_FAULTS
from harness.stacks import MAIN, Stacks

PAGE = os.sysconf("SC_PAGESIZE")
HOT_LINE = "the hot line"


def library(name, *flags):
    flags = (*flags, "-DLIBRARY", f"-DHOT={name}", "-shared", "-fPIC", "-Wl,-e,entry")
    return Path(exact.build("member.c", *flags, name=f"lib{name}.so"))


def write_zip(path, libraries, comment=b""):
    """Pads each local header to a page boundary, as zipalign does. Returns the offsets."""
    offsets = []
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest", comment)
        for file in libraries:
            member = zipfile.ZipInfo(f"lib/{file.name}")
            header_end = archive.fp.tell() + 30 + len(member.filename) + 4
            padding = -header_end % PAGE
            member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            archive.writestr(member, file.read_bytes())
            offsets.append(header_end + padding)
    return offsets


def append(path, file):
    with open(path, "ab") as container:
        container.write(b"x" * (PAGE - container.tell() % PAGE))
        offset = container.tell()
        container.write(file.read_bytes() + b"trailer")
    return offset


def record_apk(*options):
    libraries = [library("alpha"), library("beta", "-Wl,--build-id=none")]
    offsets = write_zip("app.apk", libraries)
    exact.record(exact.build("member.c"), "app.apk", *offsets, options=options)
    return libraries


def assert_members_named():
    profile = report()
    for name in "alpha", "beta":
        profile.assert_faults(50, symbol=name, image=f"{Path.cwd()}/app.apk!/lib/lib{name}.so")


def assert_hot_line(count, *arguments):
    listing = hotbin("annotate", "-s", "-i", "alpha,beta", *arguments).stdout
    counts = [int(line.split()[0]) for line in listing.splitlines() if HOT_LINE in line]
    assert 0 <= sum(counts) - count <= MAX_FIRST_USE_FAULTS


@needs.x86_64.mark
def test_names_stacks_and_lines_of_two_members():
    for file in record_apk("-g", "--stack-size=2048"):
        file.unlink()
    assert_members_named()
    stacks = Stacks()
    for name in "alpha", "beta":
        stacks.assert_callers(name, f"{MAIN};entry")
    assert_hot_line(100)
    assert "<alpha>" in hotbin("annotate", "-a", "-i", "alpha").stdout


def test_reports_find_a_member_wherever_it_has_gone():
    libraries = record_apk()
    assert f"{Path.cwd()}/app.apk" in hotbin("archive", "--list-files").stdout.splitlines()
    hotbin("archive", "-o", "packed")

    write_zip("app.apk", libraries[::-1], comment=bytes(3 * PAGE))
    assert_hot_line(100)

    Path("elsewhere").mkdir()
    shutil.move("app.apk", "elsewhere")
    assert_hot_line(100, "--image-path", "elsewhere")
    assert_hot_line(100, "--image-path", ".")

    shutil.rmtree("elsewhere")
    assert_hot_line(100, "archive:packed")


def test_a_changed_member_gives_no_lines():
    record_apk()
    write_zip("app.apk", [library("alpha", "-O1")])
    messages = hotbin("annotate", "-s", "-i", "alpha,beta", status=None).stderr
    assert "libalpha.so: it has changed" in messages
    assert "libbeta.so: it is no longer in that file" in messages


@pytest.mark.parametrize("container", ["bundle", "member"])
def test_any_file_can_be_a_container_even_the_program(container):
    program = exact.build("member.c")
    offset = append(container, library("alpha"))
    exact.record(program, container, offset)
    report().assert_faults(50, symbol="alpha", image=f"{Path.cwd()}/{container}!/{offset:#x}")
    assert_hot_line(50)


def test_an_elf_file_in_a_members_data_is_passed_over():
    require_tools("ld.lld")  # It puts constants before the code.
    library("decoy")
    offset = append("bundle", library("alpha", "-fuse-ld=lld", '-DEMBEDDED="libdecoy.so"'))
    exact.record(exact.build("member.c"), "bundle", offset)
    report().assert_faults(50, symbol="alpha")


def test_import():
    offsets = write_zip("app.apk", [library("alpha"), library("beta")])
    perf_record(
        exact.build("member.c"), "app.apk", *offsets, events=("-e", "page-faults/period=1/u")
    )
    hotbin("import", "perf.data")
    assert_members_named()
