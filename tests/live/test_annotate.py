# SPDX-License-Identifier: GPL-3.0-or-later
"""`hotbin annotate`, held against the report's counts and against objdump."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest
from harness import build, hotbin, needs, record, report, require_tools, run
from harness.places import PROGRAMS

SOURCE = (PROGRAMS / "annotated.c").read_bytes()
OURS = "-i", "heavy,light"


def compile_here(*flags, text=SOURCE):
    Path("src").mkdir(exist_ok=True)
    Path("src/hot.c").write_bytes(text)
    run("gcc", "-O2", "-g", *flags, "src/../src/hot.c", "-o", "hot")


def recorded(*flags, text=SOURCE):
    compile_here(*flags, text=text)
    record("./hot")


def annotate(*arguments, **options):
    return hotbin("annotate", *arguments, **options)


def rows(listing):
    """The samples and the text of each line that has a margin."""
    found = re.findall(r"^(?: *(\d+) [ \d.e-]{7} | {15}):(.*)$", listing, re.MULTILINE)
    return [(int(samples or 0), text) for samples, text in found]


def row(listing, word):
    (found,) = (line for line in rows(listing) if word in line[1])
    return found


def shown(listing):
    return sum(samples for samples, _ in rows(listing))


def omitted(result):
    return sum(map(int, re.findall(r"(\d+) samples? \S+ not annotated", result.stderr)))


def samples_of(name):
    return sum(line["samples"] for line in report().rows if line["symbol"] == name)


def instructions(listing):
    return re.findall(r" ([0-9a-f]+):\t(.*?) *$", listing, re.MULTILINE)


@pytest.mark.parametrize("mode", ["-s", "-a", "-sa"])
def test_every_sample_is_shown_or_explained(mode):
    recorded()
    result = annotate(mode)
    assert shown(result.stdout) + omitted(result) == report().totals["samples"]
    assert f"/* heavy total: {samples_of('heavy'):6} " in result.stdout
    assert "warning" not in result.stderr


def test_inlined_code_counts_on_its_own_lines_and_is_summed_at_the_call():
    recorded()
    listing = annotate("--source", *OURS).stdout
    assert listing.startswith("/* \n * Command line: hotbin annotate --source -i heavy,light \n")
    assert f'file : "{Path("src/hot.c").absolute()}"\n' in listing
    assert "heavy total:" in row(listing, "HEAVY")[1]

    inlined = row(listing, "STIR")[0] + row(listing, "rounds--")[0]
    assert inlined > 0.9 * samples_of("heavy")
    assert row(listing, "CALL")[0] == 0
    assert f"/* stir inlined here: {inlined:6} " in row(listing, "CALL")[1]
    assert row(annotate("-s", "--no-inline", *OURS).stdout, "CALL")[0] == inlined


@pytest.mark.parametrize("flags", [(), ("-m32",), ("-no-pie",)])
@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_instructions_and_their_targets_are_objdumps(flags, syntax):
    if "-m32" in flags:
        needs.programs_32_bit.require()
    recorded(*flags)
    listing = annotate("-a", "-i", "light", f"--objdump-params=-M {syntax}").stdout
    theirs = run("objdump", "--disassemble=light", "--no-show-raw-insn", "-M", syntax, "hot").stdout

    def without_data(text):
        return [(at, words.split("#")[0]) for at, words in instructions(text)]

    assert without_data(listing) == without_data(theirs)
    assert "<heavy>" in listing and "<clock@plt>" in listing and "<light+0x" in listing
    assert re.search(r"file format \S+", theirs)[0] in listing


def test_source_lies_between_instructions():
    recorded()
    listing = annotate("-s", "-a", "-i", "heavy").stdout
    assert re.search(r"STIR .* /\* hot.c:10, stir inlined at hot.c:15 \*/\n.* \w+:\t", listing)
    assert instructions(listing) == instructions(annotate("-a", "-i", "heavy").stdout)


def test_events_stand_side_by_side():
    compile_here()
    hotbin("record", "-e", "cpu-clock", "-e", "task-clock", "--", "./hot")
    listing = annotate("-s", "-i", "heavy").stdout
    assert re.search(r"^( +[1-9]\d* [ \d.]{7} ){2}:.*STIR", listing, re.MULTILINE)
    assert f"\n{'':30}:#include" in listing


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_source_text_stays_text(line_end):
    odd = SOURCE.replace(b"LIGHT", b"LIGHT \x1b[2J\x00\xff\xc3\xa9").replace(b"\n", line_end)
    recorded(text=b"\xef\xbb\xbf" + odd.rstrip())
    listing = annotate("-s", *OURS).stdout
    assert row(listing, "LIGHT")[1].startswith("\t\tsink")
    assert row(listing, "LIGHT")[1].endswith("LIGHT \\x1b[2J\\x00\\xffé */")
    assert len(rows(listing)) == SOURCE.count(b"\n")
    assert rows(listing)[0][1].startswith("//") and rows(listing)[-1][1] == "}"
    assert "\\x0d" not in listing


def test_a_changed_binary_is_refused_and_a_newer_source_is_warned_of():
    recorded()
    os.utime("src/hot.c", (time.time() + 5,) * 2)
    for mode in "-s", "-sa":
        assert annotate(mode, *OURS).stderr.count("hot.c is newer than") == 1

    Path("src/hot.c").write_text("int one_line;\n")
    assert "ends before their lines" in annotate("-s", *OURS, status=1).stderr

    compile_here("-O1")
    for mode in "-s", "-a":
        result = annotate(mode, status=1)
        assert f"{Path('hot').absolute()} was refused: it has changed" in result.stderr
        assert "heavy" not in result.stdout


def test_moved_source_is_searched_for():
    recorded()
    os.renames("src/hot.c", "moved/src/hot.c")
    assert "--search-dirs" in annotate("-s", *OURS, status=1).stderr
    assert row(annotate("-s", "-d", "none,moved/src", *OURS).stdout, "STIR")[0]

    Path("src").mkdir()
    Path("src/hot.c").write_text("another version\n" * 40)
    assert row(annotate("-s", "-d", "moved", "-b", os.getcwd(), *OURS).stdout, "STIR")[0]


def test_with_no_choice_of_listing_both_are_shown():
    recorded()
    assert rows(annotate(*OURS).stdout) == rows(annotate("-s", "-a", *OURS).stdout)
    annotate("-o", "out", *OURS)
    assert "STIR" in Path(f"out{Path('src/hot.c').absolute()}").read_text()
    assert "--session-dir=hotbin_data" in annotate("-d", "hotbin_data", status=2).stderr


@pytest.mark.parametrize("place", ["archive", "archive of archive", "root", "image path"])
def test_a_stripped_program_is_annotated_from_wherever_its_files_went(place):
    work = Path("work").absolute()
    (work / "build").mkdir(parents=True)
    (work / "hot.c").write_bytes(SOURCE)
    for command in [
        "gcc -O2 -g ../hot.c -o hot",
        "objcopy --only-keep-debug hot hot.debug",
        "objcopy --strip-all --add-gnu-debuglink=hot.debug hot",
    ]:
        run(*command.split(), cwd=work / "build")
    record(work / "build/hot")
    expected = {mode: rows(annotate(mode, *OURS).stdout) for mode in ("-s", "-sa")}
    assert any("call" in text and "<heavy>" in text for _, text in expected["-sa"])

    if place == "root":
        shutil.copytree(work, f"root{work}")
        arguments = ["-R", "root"]
    elif place == "image path":
        shutil.copytree(work, "copy")
        os.renames("copy/build/hot.debug", "copy/symbols/hot.debug")
        arguments = ["-p", "copy", "-b", work, "-d", "copy"]
    else:
        hotbin("archive", "--with-sources", "-o", "packed")
        arguments = ["archive:packed"]
    shutil.rmtree(work / "build")
    (work / "hot.c").write_text("another version\n" * 40)
    if place == "archive of archive":
        hotbin("archive", "--with-sources", "-o", "again", "archive:packed")
        arguments = ["archive:again"]

    for mode, lines in expected.items():
        result = annotate(mode, *OURS, *arguments)
        assert rows(result.stdout) == lines
        assert "newer" not in result.stderr
    if place != "image path":
        assert f'file : "{work}/hot.c"' in annotate("-s", *OURS, *arguments).stdout


def test_filters_say_what_they_leave_out():
    recorded()
    result = annotate("-a", "--threshold=50%", *OURS)
    assert "<heavy>:" in result.stdout and "<light>:" not in result.stdout
    assert omitted(result) == samples_of("light")
    for mode in "-s", "-sa":
        assert shown(annotate(mode, "--include-file=*.h,hot.c", *OURS).stdout)
        for option in "--include-file=*.h", "--exclude-file=*/src/*":
            assert "left out by" in annotate(mode, option, *OURS, status=1).stderr


def test_output_dir_mirrors_the_source_and_harms_nothing():
    recorded()
    source = Path("src/hot.c").absolute()
    copy = Path(f"out/deep{source}")
    for _ in range(2):
        assert not annotate("-s", "-o", "out/deep", *OURS).stdout
        assert "STIR" in copy.read_text().splitlines()[9]
    assert [path for path in Path("out").rglob("*") if path.is_file()] == [copy]

    copy.unlink()
    copy.symlink_to(source)
    Path("linked").mkdir()
    Path("linked", source.parts[1]).symlink_to(Path(*source.parts[:2]))
    for directory in "out/deep", "linked":
        assert "cannot write" in annotate("-s", "-o", directory, *OURS, status=1).stderr
    copy.unlink()
    copy.write_bytes(SOURCE)
    assert "not an earlier listing" in annotate("-s", "-o", "out/deep", *OURS, status=1).stderr
    assert source.read_bytes() == copy.read_bytes() == SOURCE


def test_stripped_code_has_assembly_only():
    recorded("-s")
    own = report().samples(image=str(Path("hot").absolute()))
    assert 0.95 * own < shown(annotate("-a", "lib-image:hot").stdout) <= own
    assert "no debug data" in annotate("-s", "lib-image:hot", status=1).stderr


def test_generated_code_comes_from_the_session():
    orders = "dump 1 0 load 2 first burn 2 60 load 1 second burn 2 60 burn 1 60"
    record(build("jit.c"), *orders.split())
    for dump in Path().glob("jit-*.dump"):
        dump.unlink()
    for name in "first", "second":
        listing = annotate("-a", "-i", name).stdout
        assert shown(listing) == samples_of(name) > 0
        assert re.search(rf"\tj\w+ +[0-9a-f]+ <{name}(\+0x\w+)?>", listing)


def test_generated_code_has_the_lines_that_its_runtime_gave():
    require_tools("node")
    Path("spin.js").write_text(
        "function spin(x) {\n"
        "  for (let i = 0; i < 1e5; i++) x = (x * 33 + i) % 1000003; // LOOP\n"
        "  return x;\n"
        "}\n"
        # The time counts from here, because Node's start-up alone can take as long.
        "const end = process.cpuUsage().user + 400000;\n"
        "for (let x = 1; process.cpuUsage().user < end; ) x = spin(x);\n"
    )
    record("node", "spin.js", options=["--jit"])
    listing = annotate("-s", "--include-file=spin.js").stdout
    assert row(listing, "LOOP")[0] > 0.5 * shown(listing)
    assert "// LOOP /* spin.js:2" in annotate("-s", "-a", "-t", "10").stdout


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("-a -o out", "not assembly"),
        ("-s -M intel", "only with --assembly"),
        ("-a -M intl", "intel"),
        ("-a --objdump-params=-r", "no objdump is run"),
        ("-a --include-file=x", "only with --source"),
        ("-s -b /build", "needs --search-dirs"),
        ("-s -d a,,b", "commas"),
        ("-s -t 101", "percentage"),
        ("-s -m cpus", "cpu"),
    ],
)
def test_wrong_usage(arguments, words):
    assert words in annotate(*arguments.split(), status=2).stderr
