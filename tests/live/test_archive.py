# SPDX-License-Identifier: GPL-3.0-or-later
"""Binaries and debug files are found wherever they went, and an archive takes them along."""

import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    hotbin,
    needs,
    record,
    report,
    require_tools,
    run,
    split_off,
)
from harness.perf import imported
from harness.places import PROGRAMS


def lines(*arguments):
    return report(*arguments, by="symbol,line").values("line", symbol="alpha") - {None}


def test_a_binary_that_was_stripped_later_is_still_the_recorded_one():
    program = build("burn.c", "-Wl,--build-id")
    record(program, 30)
    before = lines()
    split_off(program, "burn.debug")
    assert lines() == before != set()


def test_a_moved_binary_is_found_and_another_build_is_not_taken_for_it():
    program = build("burn.c")
    record(program, 30)
    before = lines()
    os.renames(program, f"root{program}")
    build("burn.c", "-O1", name="other/burn")
    assert not lines("-p", "other")
    assert "--image-path" in hotbin("report", "--by=line").stderr
    assert lines("-p", "other,root") == lines("-R", "root") == before != set()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_stripped_code_is_named_once_its_debug_file_is_found(build_id):
    program = build("burn.c", f"-Wl,--build-id={build_id}")
    split_off(program, "far/away/symbols")
    record(program, 30)
    nameless = report().samples(image=program, symbol=None)
    named = report("-p", "far")
    assert named.samples(image=program) == report().samples(image=program) >= nameless > 0
    assert named.samples(symbol="alpha") > 0.9 * nameless
    assert lines("-p", "far")


def test_many_stripped_images_take_few_lines():
    programs = [build("burn.c", "-s", name=f"burn{i}") for i in range(8)]
    record("sh", "-c", ";".join(f"{program} 10" for program in programs))
    said = hotbin("report").stderr
    assert said.count("it is stripped") == 3
    assert "more images lack symbols" in said


def test_debuginfod_supplies_binaries_and_debug_files(monkeypatch):
    """The protocol is plain files. debuginfod(8) itself would listen on every interface."""
    needs.debuginfod.require()
    build_id = "ab" * 20
    program = build("burn.c", f"-Wl,--build-id=0x{build_id}")
    split_off(program, f"served/buildid/{build_id}/debuginfo")
    record(program, 30)
    os.rename(program, f"served/buildid/{build_id}/executable")
    assert not lines()

    handler = partial(SimpleHTTPRequestHandler, directory="served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(Path("cache").absolute()))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        found = lines()
        server.shutdown()
    assert found


def test_debuginfod_urls_without_the_library_is_explained(monkeypatch):
    record(build("burn.c", "-s"), 30)
    Path("libdebuginfod.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    assert "set DEBUGINFOD_URLS" in hotbin("report", "-l").stderr
    monkeypatch.setenv("DEBUGINFOD_URLS", Path.cwd().as_uri())
    assert "install libdebuginfod" in hotbin("report", "-l").stderr


def test_an_archive_holds_two_builds_from_one_odd_path():
    name = "work/a, b\n*"
    for flags in ["-Wl,--build-id=none"], ["-O1", "-Wl,--build-id"]:
        program = build("burn.c", *flags, name=name)
        split_off(program, f"work/{len(flags)}.debug")
        record(program, 30, options=["--append"])
        shutil.copy(program, f"{program}.{len(flags)}")
    before = report("-p", "work", by="image,symbol,line")
    assert None not in before.values("line", symbol="alpha")

    hotbin("archive", "-p", "work", "-o", "packed")
    shutil.rmtree("work")
    shutil.rmtree("hotbin_data")
    os.rename("packed", "moved")
    assert report("archive:moved", by="image,symbol,line").rows == before.rows


@pytest.mark.parametrize("form", ["dwz", "dwo"])
def test_an_archive_holds_debug_data_that_lies_in_further_files(form):
    os.mkdir("work")
    shutil.copy(PROGRAMS / "burn.h", "work")
    Path("work/main.c").write_text(
        '#include "burn.h"\n'
        "static inline __attribute__((always_inline)) void inner(void)\n"
        "{ for (volatile int i = 0; i < 30000000; i++); }\n"
        "int main(void) { inner(); }\n"
    )
    split = ["-gsplit-dwarf"] if form == "dwo" else []
    run("gcc", "-O2", "-g", *split, "main.c", "-o", "main", cwd="work")
    if form == "dwz":
        require_tools("dwz")
        shutil.copy("work/main", "work/twin")
        run("dwz", "-m", "common", "main", "twin", cwd="work")
    record("work/main", options=["-g"])
    before = hotbin("export", "--format=folded").stdout
    assert ";inner" in before

    hotbin("archive", "--with-sources", "-o", "packed")
    source = Path("work/main.c").absolute()
    assert Path(f"packed/sources{source}").read_text() == source.read_text()
    shutil.rmtree("work")
    assert hotbin("export", "--format=folded", "archive:packed").stdout == before
    listing = hotbin("annotate", "--source", "--assembly", "-x", "archive:packed").stdout
    assert "volatile int i" in listing
    assert "<main" in listing


def test_listing_shows_what_the_selection_needs_and_writes_nothing():
    program = build("burn.c")
    record(program, 30)
    listed = hotbin("archive", "--list-files", "-x", "-o", "packed").stdout.splitlines()
    assert listed == [program, str(Path("hotbin_data/current").absolute())]
    assert not Path("packed").exists()


def test_an_archive_replaces_nothing_and_tells_what_it_lacks():
    record(build("burn.c"), 30)
    assert_refused(hotbin("archive", status=2), "-o")
    assert_refused(hotbin("archive", "-o", "hotbin_data", status=1), "not empty")
    build("burn.c", "-O1")
    assert "burn: not archived: it has changed" in hotbin("archive", "-o", "packed").stderr
    assert report("archive:packed").samples(symbol="alpha")


def test_sessions_are_copied_whole_whatever_the_selection():
    lines = (f"app 7 {n}.000000: 1 cycles: 1130 f{n} (/x/app)\n" for n in (1, 2, 3))
    imported("".join(lines))
    hotbin("archive", "-o", "packed", "--time=1-1.5", "-i", "f1")
    assert Path("packed/sessions/current").read_bytes() == Path("hotbin_data/current").read_bytes()
    assert hotbin("script", "archive:packed").stdout.count("cycles") == 3
    assert Path("packed").stat().st_mode & 0o077 == 0
