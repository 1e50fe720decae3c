# SPDX-License-Identifier: GPL-3.0-or-later
"""Scripts written for OProfile, and what its flags turn into."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import assert_refused, build, require_sampling, run
from harness.needs import mount_namespaces, x86_64
from harness.places import BUILD, HOTBIN, SOURCE
from harness.sides import samples, session

COMPAT = BUILD / "compat"
NAMES = ["ocount", "opannotate", "oparchive", "operf", "opgprof", "ophelp", "opreport"]
DATA = "--session-dir=oprofile_data"
READER = f"{DATA} --as-oprofile"


def script(text, **options):
    path = f"{COMPAT}:{os.environ['PATH']}"
    return run("sh", "-ec", text, env={**os.environ, "PATH": path}, **options)


@pytest.fixture
def recorded():
    require_sampling()
    build("burn.c")
    script("operf -gl -V misc --events=CPU-CLOCK:200000:0:0:1 ./burn 30 60")


@pytest.mark.usefixtures("recorded")
def test_a_script_records_and_reports():
    result = script(
        """
        operf --append -e cpu-clock:200000:0:0:1 -t -c ./burn 30 60
        opreport -n -l -m all -t 10 -s sample -V debug ./burn | awk '{ print $NF }'
        opreport -X -o report.xml
        opreport -agwdf% -r -x -D smart -p /lib -R / -i alpha,beta >details
        opreport --callgraph --merge=tgid,lib >graph
        """
    )
    assert result.stdout.split() == ["beta", "alpha"]
    assert "<profile" in Path("report.xml").read_text()
    assert "burn.c:" in Path("details").read_text()
    assert "main" in Path("graph").read_text()
    assert not Path("hotbin_data").exists()


@pytest.mark.usefixtures("recorded")
def test_a_script_annotates_and_archives():
    script(
        """
        opannotate -s -t 1 -d /usr/src -b /build --include-file '*.c,*.h' ./burn >source
        opannotate -a -i alpha --objdump-params="-M intel" >assembly
        oparchive -l -o pack >files
        oparchive --output-directory=pack
        rm -r burn oprofile_data
        opreport -l archive:./pack >symbols
        """
    )
    assert "burn" in Path("files").read_text()
    for name in "source", "assembly", "symbols":
        assert "alpha" in Path(name).read_text()


@pytest.mark.usefixtures("recorded")
def test_habits_that_hold_only_under_these_names():
    result = script("opreport -l -p nowhere -p /lib")
    assert "alpha" in result.stdout and result.stderr.count("cannot search 'nowhere'") == 1
    assert_refused(script("opannotate", status=2), "--source, --assembly or both")


def test_the_event_that_was_asked_for_can_be_selected():
    require_sampling()
    build("burn.c")
    told = script("operf -e CPU_CLK_UNHALTED:1000000 ./burn 30 60").stderr
    assert "opreport" in told and "hotbin report" not in told
    assert script("opreport -l event:CPU_CLK_UNHALTED").stdout == script("opreport -l").stdout
    assert_refused(script("opreport event:other", status=1), "'opreport --by event'")


def columns(command):
    """The headings and the rows, below the two lines that describe the CPU and the event."""
    first, second, *lines = script(command).stdout.splitlines()
    assert first.startswith("CPU: ") and second.startswith("Counted ")
    return [re.split(r"  +", line) for line in lines]


def test_name_columns_come_and_go_as_in_oprofile():
    require_sampling()
    for name in "one", "two":
        build("burn.c", name=name)
    script("operf -e cpu-clock:200000 sh -c './one 0 30; ./two 0 30'")

    headings, first, *_ = columns("opreport -xl ./one")
    assert (headings, first[-1]) == (["samples", "%", "symbol name"], "beta")
    assert columns("opreport -xl ./one ./two")[0][2:] == ["app name", "symbol name"]
    assert columns("opreport -l")[0][2:] == ["image name", "app name", "symbol name"]
    assert columns("opreport -l -m lib")[0][2:] == ["image name", "symbol name"]
    assert columns("opreport -dx ./one")[0] == ["vma", "samples", "%", "symbol name"]


def test_a_differential_report_has_oprofiles_columns():
    session("old", samples(50, "kept"), samples(30, "gone"), samples(20, "less"))
    session("new", samples(75, "kept"), samples(15, "fresh"), samples(10, "less"))
    headings, *rows = columns("opreport -l { --session-dir=old } { --session-dir=new }")
    assert headings[:3] + headings[-1:] == ["samples", "%", "diff %", "symbol name"]
    assert [(*row[:3], row[-1]) for row in rows] == [
        ("75", "75.0000", "+50.0000", "kept"),
        ("30", "---", "---", "gone"),
        ("15", "15.0000", "+++", "fresh"),
        ("10", "10.0000", "-50.0000", "less"),
    ]


@pytest.mark.usefixtures("recorded")
def test_an_archive_is_replaced_and_nothing_else_is():
    script("oparchive -o pack && echo mine >pack/notes")
    program = build("burn.c", "-DHOT=other")
    script("operf -e cpu-clock:200000 ./burn 30 0 && oparchive -o pack")
    assert Path(f"pack{program}").read_bytes() == Path(program).read_bytes()
    assert Path("pack/notes").exists() and os.listdir("pack/sessions") == ["current"]
    assert "other" in script("rm burn; opreport -l archive:pack").stdout

    assert_refused(script("oparchive -o pack archive:pack", status=1), "holds the session")
    assert_refused(run(HOTBIN, "archive", "-o", "pack", DATA, status=1), "not empty")
    shutil.copytree("oprofile_data", "project/sessions")
    os.makedirs("project/images/holiday")
    assert_refused(script("oparchive -o project", status=1), "is not an archive")
    assert Path("project/sessions/current").exists() and Path("pack/sessions/current").exists()


def test_an_archive_that_cannot_be_replaced_stays_whole():
    mount_namespaces.require()
    require_sampling()
    build("burn.c", name="burn")
    script("operf -e cpu-clock:200000 ./burn 30 0 && oparchive -o pack")
    before = script("opreport -l archive:pack").stdout
    script("operf -e cpu-clock:200000 ./burn 0 30")

    # A mount point cannot be renamed.
    replace = "unshare --mount sh -c 'mount --bind pack/images pack/images && oparchive -o pack'"
    assert_refused(script(replace, status=1), "cannot replace pack/images")
    assert script("opreport -l archive:pack").stdout == before


@pytest.mark.usefixtures("recorded")
@x86_64.mark
def test_objdump_params_are_taken_word_by_word():
    listing = script('opannotate -a -i beta --objdump-params="-Mintel -l --source"').stdout
    own = script("opannotate -a -s -i beta -M intel").stdout
    assert listing.partition("*/")[2] == own.partition("*/")[2] and "burn.c" in listing
    for params in "-Mfancy", "-Mintel -r":
        result = script(f'opannotate -a --objdump-params="{params}"', status=2)
        assert "--objdump-params" in result.stderr and "--syntax" not in result.stderr


def test_a_script_names_its_directory_counts_and_lists():
    require_sampling()
    build("burn.c")
    result = script(
        """
        operf -d there -e cpu-clock:200000 ./burn 20 20
        opreport --session-dir there -l | grep -c alpha
        ocount -b -e page-faults -f counts true
        ophelp -u cpu-clock | grep -c cpu-clock
        ophelp CPU_CLK_UNHALTED | grep -c 'CPU cycles; also'
        ophelp -r | grep -c 'generic PMU'
        """
    )
    assert result.stdout.split() == ["1"] * 4
    assert re.search(r"^page-faults\S*,\d+,", Path("counts").read_text(), re.MULTILINE)
    assert not Path("oprofile_data").exists()


@pytest.mark.parametrize(
    "typed, becomes",
    [
        (
            "operf -lgk vm ls -l -v",
            f"record {DATA} --lazy-conversion --callgraph --vmlinux vm ls -l -v",
        ),
        ("operf --sys -Vall -- -l", f"record {DATA} --system-wide --verbose -- -l"),
        (
            "operf -F 99 --jit -l ls -u",
            f"record {DATA} --frequency 99 --jit --lazy-conversion ls -u",
        ),
        ("operf --jit ls -l", f"record {DATA} --jit ls -l"),
        ("operf -gF99 --trace ls -l", f"record {DATA} --callgraph --frequency 99 --trace ls -l"),
        ("operf --c --pi=1 --se", f"record {DATA} --callgraph --pid 1 --se"),
        ("operf -e -v", f"record {DATA} --events -v"),
        ("operf -u", f"record {DATA} --help"),
        ("ocount -V ls", "count --verbose ls"),
        ("opreport app -V all -t=5 --by pid", f"report {READER} app --threshold 5 --by pid"),
        ("opreport { -x} { -- -l }", f"report {READER} {{ --exclude-dependent }} {{ -- -l }}"),
        ("opannotate -aMintel --sour", f"annotate {READER} --assembly -Mintel --sour"),
        ("oparchive -xo out", f"archive {READER} --exclude-dependent --output-directory out"),
        ("ophelp --callgraph 4 -c skl", "list --pmu skl"),
    ],
)
def test_translation(typed, becomes):
    Path("oprofile_data").mkdir()
    name, *words = typed.split()
    Path(name).symlink_to(shutil.copy(HOTBIN, "."))
    for program in Path("hotbin-collect"), Path("hotbin-report"):
        program.write_text('#!/bin/sh\necho "$@"\n')
        program.chmod(0o755)
    assert run(f"./{name}", *words).stdout == f"{becomes}\n"


@pytest.mark.parametrize(
    "typed",
    [
        "operf -aglcts -e cycles -p 1 -d dir -V all -k vmlinux",
        "ocount -bctsV -C 0 -e cycles -f file -p 1 -r 1 -i 100:2",
        "opreport -acgd%fnrwlXx -D none -e a -i b -m cpu -o f -s vma -t 1 -p . -R / -V all",
        "opannotate -asx -b b -D none -e a -i b -m all -o o -d d -t 1 -p . -R / -V all",
        "opannotate --exclude-file a --include-file b --objdump-params -Mintel --session-dir d",
        "oparchive -lx -o o -p . -R / -V all --session-dir d",
        "opgprof -o o -t 1 -p . -R / -V all --session-dir d",
        "ophelp -ruE -c skl --callgraph 2",
    ],
)
def test_every_flag_is_known_to_its_command(typed):
    assert script(f"set -f; {typed} -v").stdout.startswith("hotbin ")


@pytest.mark.parametrize("name", NAMES)
def test_every_name_has_help_and_a_version(name):
    assert run(COMPAT / name, "-v").stdout.startswith("hotbin ")
    assert run(COMPAT / name, "--usage").stdout.startswith("Usage: ")
    assert f"`{name}`" in (SOURCE / "docs" / "oprofile.md").read_text()


@pytest.mark.parametrize(
    "typed, reason",
    [
        ("ophelp -X", "text only"),
        ("ophelp -d", "leave out -e"),
        ("ophelp --check-events cycles", "operf -e SPEC true"),
        ("opreport -V", "opreport -V: missing argument"),
        ("opreport --xml=yes", "does not take an argument"),
        ("opreport --symbls", "did you mean '--symbols'"),
    ],
)
def test_refusals_give_the_reason(typed, reason):
    assert_refused(script(typed, status=2), reason)


def test_installed_links_survive_a_move_and_are_uninstalled(scratch):
    def make(target, root):
        places = f"DESTDIR={scratch / root}", "bindir=/p/bin", "libexecdir=/q/lib exec"
        run("make", "-s", "-C", BUILD, target, *places, env={"PATH": os.defpath})

    make("install-compat", "stage")
    Path("stage").rename("moved")
    Path("moved/p/bin").mkdir(parents=True)
    shutil.copy(HOTBIN, "moved/p/bin")
    links = Path("moved/q/lib exec/hotbin/compat")
    assert sorted(link.name for link in links.iterdir()) == NAMES
    assert all(link.samefile("moved/p/bin/hotbin") for link in links.iterdir())
    make("uninstall-compat", "moved")
    assert not links.exists()
