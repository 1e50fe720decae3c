# SPDX-License-Identifier: GPL-3.0-or-later
"""Every option of the commands that read sessions, in every format: it works, or is refused.

A row states an option's documented effect as a condition on the output. In each context, the
condition must be false without the option and true with it, unless the row lists the context as
`already` (the format is always so), `noted` (a warning says that it has no effect) or `refused`.
"""

import dataclasses
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
from datetime import datetime, timezone
from fnmatch import fnmatch
from pathlib import Path
from typing import Callable

import pytest
from harness import addresses, build, exact, hotbin, needs, record, require_tools, run
from harness.attaching import FAULTS
from harness.options import assert_every_option_has_a_row
from harness.page import payload
from harness.places import HOTBIN

CONTEXTS = {
    **{
        f"report/{view}/{form}": f"report --{view} --format={form}"
        for view in ("symbols", "callgraph", "tree", "inclusive")
        for form in ("text", "json", "csv", "xml")
        if form != "xml" or view in ("symbols", "callgraph")
    },
    **{
        f"report/diff/{form}": f"report -l --format={form} {{}}{{}}"
        for form in ("text", "json", "csv")
    },
    **{
        f"report/{view}-diff/{form}": f"report --{view} --format={form} {{}}{{}}"
        for view, form in (("tree", "text"), ("tree", "json"), ("inclusive", "csv"))
    },
    "inverted/tree": "report --tree --invert",
    "inverted/diff": "report --tree --invert --format=csv {}{}",
    "inverted/export": "export --format=folded --invert",
    **{
        f"export/one/{form}": f"export --format={form}"
        for form in ("folded", "html", "firefox", "pprof", "llvm", "gprof", "callgrind")
    },
    **{f"export/diff/{form}": f"export --format={form} {{}}{{}}" for form in ("folded", "html")},
    "summary/one": "report --format=csv",
    "summary/diff": "report --format=csv {}{}",
    "annotate/source": "annotate -s",
    "annotate/assembly": "annotate -a",
    "annotate/both": "annotate",
    "script": "script -F +srcline",
    "archive": "archive -l",
}

PARSE = "_Z5parseNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

# The names that the rows look for are macros here, so that a listing's source does not hold them.
SOURCES = {
    "scan.h": """static inline void INLINED(void)
        {
            for (volatile int i = 0; i < 9; i++);
        }
        """,
    "app.c": """volatile int sink;
        void first(void) __asm__(FIRST);
        __attribute__((noinline)) void first(void) { INLINED(); }
        __attribute__((noinline)) void SECOND(void) { sink = 1; }
        int main(void) { void (*volatile f)(void) = SECOND; first(); f(); return 0; }
        """,
    "copy.c": "void THIRD(volatile int *word) { *word = 1; }\n",
}
MACROS = (f'-DFIRST="{PARSE}"', "-DSECOND=render", "-DTHIRD=copy", "-DINLINED=scan")


def make_session(directory, app, library, functions=("parse", "render", "copy")):
    """Has 60 samples in parse() and its inlined scan(), 30 in copy(), and later 10 in render()."""
    starts = {**addresses(app), **addresses(library)}
    text = ""
    for name, symbol, image, offset, count, second in [
        ("parse", PARSE, app, 8, 60, 100),
        ("copy", "copy", library, 0, 30, 100),
        ("render", "render", app, 0, 10, 200),
    ]:
        stack = f"\t{starts[symbol] + offset:x} {symbol}+{offset:#x} ({image})\n"
        stack += f"\t{starts['main'] + 1:x} main+0x1 ({app})\n"
        sample = f"app 7/7 [000] {second}.000000: 1000000 cpu-clock:\n{stack}\n"
        text += sample * count * (name in functions)
    hotbin("import", "-d", directory, "-b", app, "-b", library, "-", input=text)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Sessions of a program that is in place, and of one that has moved below `elsewhere`."""
    root = tmp_path_factory.mktemp("project")
    for place in root / "built", root / "moved":
        place.mkdir()
        for name, text in SOURCES.items():
            (place / name).write_text(text)
        compiler = ("gcc", "-O1", "-g", *MACROS)
        run(*compiler, "-include", "scan.h", "app.c", "-o", "app", cwd=place)
        run(*compiler, "-shared", "-fPIC", "copy.c", "-o", "libcopy.so", cwd=place)
        make_session(root / f"{place.name}_data", place / "app", place / "libcopy.so")
    make_session(root / "other_data", root / "built/app", root / "built/libcopy.so", ["parse"])
    nameless = "app 7 [000] 100.000000: 1000000 cpu-clock: 1000 [unknown] (/made/up)\n"
    hotbin("import", "-d", root / "nameless_data", "-", input=nameless)
    os.renames(root / "moved", f"{root}/elsewhere{root}/moved")
    return root


@pytest.fixture(autouse=True)
def linked(project, scratch):
    for name in os.listdir(project):
        os.symlink(project / name, "hotbin_data" if name == "built_data" else name)


def page_text(page):
    """What a page holds, without the functions that have no box."""
    stored = json.loads(payload(page.decode()))
    sides = [side["stored"] for side in stored["sides"]] if "sides" in stored else [stored]
    shown = [[side["functions"][i] for i in side["nodes"][1::2]] for side in sides]
    return json.dumps([shown, [side.get("excerpts") for side in sides], sides[-1].get("inverted")])


def readable(context, output):
    if context.endswith("html"):
        return page_text(output)
    if context.endswith("gprof"):
        require_tools("gprof")
        Path("gmon.out").write_bytes(output)
        return run("gprof", "-bp", "--no-demangle", "built/app", "gmon.out").stdout
    if context.endswith(("pprof", "firefox")):
        return gzip.decompress(output).decode("latin-1")
    # A title repeats the command line, warnings name files, and paths hold pytest's run number.
    noise = r'title="[^"]*"|<options [^>]*>|"title": .*|^.*Command line.*|'
    noise += r'<!--.*?-->|"caveats": \[[^]]*\]|(?<=/pytest)-\d+'
    return re.sub(noise, "", output.decode(), flags=re.M)


def attempt(context, *words):
    """Returns the exit status, the output as text, and the messages."""
    command = [HOTBIN, *shlex.split(" ".join([CONTEXTS[context], *words]))]
    result = subprocess.run(command, capture_output=True, timeout=60)
    text = result.stdout and readable(context, result.stdout)
    return result.returncode, text or "", result.stderr.decode()


def has(*patterns):
    return lambda text: all(re.search(pattern, text, re.M | re.S) for pattern in patterns)


def lacks(pattern):
    return lambda text: bool(text) and not has(pattern)(text)


def precedes(first, second):
    return lambda text: 0 <= text.find(first) < text.find(second)


def written(path, check=has(r"\S")):
    """The output went to the file, which is then removed."""

    def condition(text):
        content = Path(path).read_text("latin-1") if Path(path).exists() else ""
        Path(path).unlink(missing_ok=True)
        return not text and check(content)

    return condition


def written_below(directory, name):
    def condition(text):
        found = list(Path(directory).rglob(name))
        shutil.rmtree(directory, ignore_errors=True)
        return bool(found) and not text

    return condition


@dataclasses.dataclass
class Row:
    words: str
    condition: Callable
    # These four are lists of globs that match contexts.
    only: str = "report/* inverted/* export/* annotate/* script archive"
    already: str = ""
    noted: str = ""
    refused: str = ""
    given: str = ""  # Words for the runs both with and without the option.

    def contexts(self):
        return [context for context in CONTEXTS if is_among(context, self.only)]


def is_among(context, globs):
    return any(fnmatch(context, glob) for glob in globs.split())


FLAT = "report/symbols/* report/diff/*"
STACKS = "report/callgraph/* report/tree/* report/inclusive/*"
NOT_PPROF = "*/folded */html */firefox */callgrind */llvm */gprof"
VIEWERS = "*/firefox */pprof */callgrind"
ONE_BINARY = "*/llvm */gprof"
DIFF = "report/*diff/*"
MOVED = "--session-dir=moved_data"

ROWS = [
    # Which samples
    Row("--session-dir=other_data", lacks("render|libcopy")),
    Row("--include-symbols=parse", lacks("render|libcopy")),
    Row(
        "--exclude-symbols=render,copy,main",
        lacks("render|libcopy"),
        only=f"{FLAT} report/callgraph/* report/inclusive*/* annotate/* archive",
    ),
    Row(
        "--exclude-symbols=render",
        lacks("render"),
        only="report/tree*/* inverted/* export/* script",
    ),
    Row("--focus=scan", lacks("render|libcopy")),
    *(
        # The assembly of main() still has "<render>" as an operand.
        Row(option, lacks("render(?!>)"), refused="*/llvm archive")
        for option in ("--hide-frames=render", "--show-frames=main,parse,scan,copy")
    ),
    Row("--focus=scan", lacks("libcopy"), only="summary/*"),
    *(
        Row(option, lacks("libcopy"), only="summary/*")
        for option in ("--hide-frames=copy", "--show-frames=main")
    ),
    Row("--exclude-dependent", lacks("copy"), already=ONE_BINARY),
    Row("--time=150-", lacks("parse|libcopy")),
    # Which files
    *(
        row
        for option in ("--image-path=elsewhere", "--root=elsewhere")
        for row in (
            Row(
                option,
                has("scan"),
                given=MOVED,
                only=f"{STACKS} report/*-diff/* */folded */html {VIEWERS} */llvm script",
            ),
            Row(option, has(r"app\.c"), given=f"{MOVED} -g", only="report/symbols/*"),
            Row(
                option,
                has("render|libcopy"),
                given=f"{MOVED}",
                only="annotate/assembly annotate/both */gprof archive",
            ),
        )
    ),
    Row("--root=elsewhere", has("sink = 1"), given=MOVED, only="annotate/source annotate/both"),
    # Names
    Row("--demangle=none", lacks(r"parse\(std"), already=f"{ONE_BINARY}", noted="archive"),
    Row("--demangle=smart", has(r"parse\(std::string\)"), noted=f"{ONE_BINARY} archive"),
    Row(
        "--long-filenames",
        has(r"/built/(app|libcopy)"),
        only=f"report/* {VIEWERS} */llvm */gprof archive",
        already=f"*/json */csv */xml {VIEWERS}",
        noted=f"{ONE_BINARY} archive",
    ),
    Row("--long-filenames", has('"image": "/'), only="*/html"),
    Row(
        "--long-filenames",
        has(r";/made/up\+0x"),
        given="--session-dir=nameless_data",
        only="*/folded",
    ),
    Row("--long-filenames", has(r"/built/scan\.h:\d"), only="annotate/both script"),
    Row(
        "--long-filenames",
        has(r"/built/app"),
        only="annotate/source annotate/assembly",
        already="*",
    ),
    Row("--no-inline", lacks("scan"), already=f"{FLAT} */gprof annotate/assembly", noted="archive"),
    # report
    Row(
        "--details",
        has(r"^ +0+[0-9a-f]+ 60 |detaildata|\"address\"|\baddress,"),
        only="report/*",
        refused=f"{STACKS} {DIFF}",
    ),
    Row("--debug-info", has(r"app\.c"), only="report/*", refused=DIFF),
    Row(
        "--show-address",
        has(r"\b(0x|0+)?1[01][0-9a-f]{2}\b"),
        only="report/*",
        already="*/xml",
        refused=DIFF,
    ),
    Row("--accumulated", has(r"\b90\b"), only="report/*", refused=f"{STACKS} {DIFF} */xml"),
    Row("--by=comm", has(r"comm|thread name"), only="report/*", refused=f"{DIFF} */xml"),
    Row("--by=function", has(r"function(\"|,| name).*scan"), only="report/*", refused="*/xml"),
    Row("--by=application", has(r"app name|application"), only=DIFF),
    Row(
        "--sort=symbol",
        precedes("copy", "parse"),
        only="report/*/text report/*/json report/*/csv",
        refused=f"{DIFF} report/tree/*",
    ),
    Row(
        "--reverse-sort",
        precedes("render", "copy"),
        given="-i render,copy",
        only="report/*/text report/*/json report/*/csv",
        refused=f"{DIFF} report/tree/*",
    ),
    Row("--sort=vma", precedes("render", "parse"), given="-i render,parse", only="*/symbols/xml"),
    Row(
        "--reverse-sort", precedes("render", "parse"), given="-i render,parse", only="*/symbols/xml"
    ),
    Row(
        "--sort=vma",
        precedes("render", "parse"),
        given="-i render,parse --no-inline",
        only="*/callgraph/xml",
    ),
    Row(
        "--reverse-sort",
        precedes("render", "parse"),
        given="-i render,parse --no-inline",
        only="*/callgraph/xml",
    ),
    Row(
        "--merge=lib",
        lacks('app name|application|<binary name="app"'),
        only="summary/* report/symbols/xml",
    ),
    Row("--merge=cpu", None, given="--by=cpu", only="report/symbols/text", noted="*"),
    Row("--merge=lib,cpu,tid,tgid", has(r"\b60 60\.0"), only="annotate/*", already="*"),
    Row("--threshold=20", lacks("render"), only="report/* annotate/assembly annotate/both"),
    Row("--no-header", lacks("samples|Counted"), only="report/*", noted="*/json */xml"),
    Row(
        "--global-percent",
        has(r"^ +0+[0-9a-f]+ 60 +60\.0|,60\.0"),
        given="-d",
        only="report/symbols/*",
        already="*/csv",
        refused="*/json */xml",
    ),
    Row("--global-percent", lacks(r"^ +60 +100\.0"), only="report/callgraph/text"),
    Row(
        "--invert",
        precedes("scan", "main"),
        only="report/* summary/*",
        refused=f"{FLAT} report/callgraph/* report/inclusive*/* summary/*",
    ),
    Row("--drift=5", None, only="report/symbols/text report/tree/csv export/one/*", refused="*"),
    Row("--drift=5", None, only="export/diff/folded", noted="*"),
    Row("--drift=5", has('"drift_percent": 5,'), only="report/*diff/json"),
    Row("--fail-above=5", None, only=f"report/symbols/* {STACKS}", refused="*"),
    Row(
        "--xml",
        has(r"^<\?xml"),
        only="report/*/text",
        refused=f"{DIFF} report/tree/* report/inclusive/*",
    ),
    Row("--format=json", has(r"\A\{"), only="report/*/text"),
    Row("--output-file=out", written("out"), only="report/* export/* script"),
    # export
    Row("--format=callgrind", has("^events:"), only="export/*/folded", refused="export/diff/*"),
    Row("--format=firefox", None, only="export/diff/*", refused="*"),
    Row("--long-filenames", has('"name":"/'), only="*/firefox"),
    Row("--invert", has(r"^app;scan;parse.*;main 60"), only="*/folded"),
    Row("--invert", has(r"true\]$"), only="*/html"),
    Row("--invert", None, only=f"{VIEWERS} {ONE_BINARY}", refused="*"),
    Row("--max-stacks=2", has("merged 3 stacks into"), only="export/*", refused=NOT_PPROF),
    Row(
        "--no-source",
        lacks("sink = 1"),
        only="export/*",
        already=f"*/folded {VIEWERS} {ONE_BINARY}",
    ),
    # annotate
    Row("--source", has("sink = 1"), only="annotate/assembly"),
    Row("--assembly", has(r"\bmovl "), only="annotate/source"),
    *(
        Row(option, has("DWORD PTR"), only="annotate/*", refused="annotate/source")
        for option in ("--syntax=intel", "--objdump-params='-M intel'")
    ),
    Row("--include-file=copy.c", lacks("render"), only="annotate/*", refused="annotate/assembly"),
    Row("--exclude-file=app.c", lacks("render"), only="annotate/*", refused="annotate/assembly"),
    Row("--threshold=20", lacks("render"), only="annotate/source"),
    Row(
        "--search-dirs=built",
        has("sink = 1"),
        given=f"{MOVED} -p elsewhere",
        only="annotate/*",
        noted="annotate/assembly",
    ),
    Row("--base-dirs=/", None, only="annotate/*", refused="*"),
    Row(
        "--output-dir=out",
        written_below("out", "app.c"),
        only="annotate/*",
        refused="annotate/assembly",
    ),
    # script
    Row("--fields=+pid", has("7/7"), only="script"),
    # archive
    Row("--with-sources", has(r"app\.c"), only="archive"),
    Row("--output-directory=out", None, only="archive", noted="*"),
]


def fault_of(row, context):
    """Returns what is wrong with the option in that context, or None."""
    status, text, messages = attempt(context, row.given, row.words)
    option = row.words.split("=")[0]
    if is_among(context, row.refused):
        return None if status == 2 and messages and not text else "it is not refused"
    if status != 0:
        return f"it fails: {messages}"
    if is_among(context, row.noted):
        return None if f"{option} has no effect" in messages else "it is silently ignored"
    if not row.condition(text) or "has no effect" in messages:
        return f"it lacks its effect:\n{text[:1500]}"
    if row.condition(attempt(context, row.given)[1]) != is_among(context, row.already):
        return "the run without it is not as the row says"
    return None


@needs.x86_64.mark
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.words)
def test_an_option_has_its_effect_or_is_refused(row):
    faults = {context: fault_of(row, context) for context in row.contexts()}
    assert faults
    found = "\n".join(f"@{context}: {fault}" for context, fault in faults.items() if fault)
    if found:
        pytest.fail(found, pytrace=False)


def base_dirs_choose_among_namesakes(project):
    """The longest end of the recorded path finds the decoy, unless a base is cut off first."""
    for path, text in ("tree/moved/app.c", "decoy"), ("tree/app.c", "wanted"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(f"{text}\n" * 9)
    given = f"{MOVED} -p elsewhere -d tree"
    assert "decoy" in attempt("annotate/source", given)[1]
    assert "wanted" in attempt("annotate/source", given, f"--base-dirs={project}/moved")[1]


def inlined_moves_samples_to_the_call(project):
    record(build("containers.cc"), 100, sampling=FAULTS, options=("-d", "inlined"))
    command = ("annotate", "--session-dir=inlined", "-i", "*mark*")
    at_call = re.compile(r"^ +300 100.000 :\s*std::fill_n\(\(volatile", re.M)
    assert at_call.search(hotbin(*command, "-s", "--inlined=call").stdout)
    assert not at_call.search(hotbin(*command, "-s", "--inlined=body").stdout)
    assert "stl_algobase.h" in hotbin(*command).stdout
    assert "stl_algobase.h" not in hotbin(*command, "--inlined=call").stdout
    assert "only with --source" in hotbin(*command, "-a", "--inlined=call", status=2).stderr
    assert "choose one" in hotbin(*command, "--no-inline", "--inlined=call", status=2).stderr


def since_and_until_choose_a_run(project):
    """Imported text has no wall clock, so these are real recordings."""
    program = exact.build("burn.c")
    moments = []
    for counts in (50, 0), (0, 50):
        moments.append(datetime.now(timezone.utc).isoformat())
        exact.record(program, *counts, options=("-g", "--trace", "--append", "-d", "runs"))
    for command in "report -l", "export --format=folded", "annotate -a", "script":
        for option, kept, dropped in ("--since", "beta", "alpha"), ("--until", "alpha", "beta"):
            words = [*command.split(), "--session-dir=runs", option, moments[1], "-i", "alpha,beta"]
            text = re.sub("Command line.*", "", hotbin(*words).stdout)
            assert kept in text and dropped not in text, words
    for option, moment in ("--since", "0s"), ("--until", moments[0]):
        result = hotbin("archive", "-l", "--session-dir=runs", option, moment, status=1)
        assert "no sample lies in the selected time" in result.stderr


def merge_joins_columns(project):
    record(build("faults.c"), 0, 50, sampling=FAULTS, options=("-t", "-c", "-d", "split"))
    for what, heading in ("cpu", "cpu:"), ("tgid", "tid:"):
        assert heading in hotbin("report", "--session-dir=split").stdout
        assert heading not in hotbin("report", "--session-dir=split", f"--merge={what}").stdout


def fail_above_sets_the_status(project):
    sides = "{ --session-dir=other_data } { }"
    for context in filter(lambda context: is_among(context, DIFF), CONTEXTS):
        words = shlex.split(CONTEXTS[context].replace("{}{}", sides))
        hotbin(*words, "--fail-above=5", status=1)
        hotbin(*words, "--fail-above=500")


def archive_writes_or_lists(project):
    assert "libcopy.so" in hotbin("archive", "--list-files").stdout
    assert not hotbin("archive", "--output-directory=packed").stdout
    assert "copy" in hotbin("report", "-l", "archive:packed").stdout
    assert "no effect" in hotbin("report", "--session-dir=other_data", "archive:packed").stderr


def views_differ(project):
    """The contexts hold these options, so their own effect is checked here."""
    marks = {"": r"^\s+70 ", "--symbols": "^60 .*parse", "--callgraph": r"\[self\]"}
    marks |= {"--tree": "  scan", "--inclusive": r"^0 +0 +100 .*main$"}
    for view, mark in marks.items():
        text = hotbin("report", *view.split()).stdout
        assert re.search(mark, text, re.M), text
        assert ("[self]" in text) == (view == "--callgraph")


# Effects that the output of one command cannot show, by command and option.
SCENARIOS = {
    base_dirs_choose_among_namesakes: {"annotate": ["--base-dirs"]},
    inlined_moves_samples_to_the_call: {"annotate": ["--inlined"]},
    since_and_until_choose_a_run: dict.fromkeys(
        ("report", "export", "annotate", "script", "archive"), ["--since", "--until"]
    ),
    merge_joins_columns: {"report": ["--merge"]},
    fail_above_sets_the_status: {"report": ["--fail-above"]},
    archive_writes_or_lists: {"archive": ["--list-files", "--output-directory"]},
    views_differ: {"report": ["--symbols", "--callgraph", "--tree", "--inclusive"]},
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_an_option_has_its_wider_effect(scenario, project):
    scenario(project)


@pytest.mark.parametrize("command", ["report", "export", "annotate", "script", "archive"])
def test_every_option_has_a_row(command):
    rows = [row.words for row in ROWS if any(c.startswith(command) for c in row.contexts())]
    rows += [option for each in SCENARIOS.values() for option in each.get(command, ())]
    assert_every_option_has_a_row(command, rows)
