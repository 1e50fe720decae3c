# SPDX-License-Identifier: GPL-3.0-or-later
"""What 'make installcheck' runs: the installed programs, with the source and the build hidden."""

import os
import shlex
from pathlib import Path

import pytest
from harness import build, needs, require_tools, run
from harness.driver import SAMPLING, Hotbin
from harness.places import BUILD, PROGRAMS, SOURCE

PREFIX, BIN, LIBEXEC, DATA = (
    Path(os.environ[f"HOTBIN_{name}"]) for name in ("PREFIX", "BINDIR", "LIBEXECDIR", "DATADIR")
)

# 'make distcheck' installs inside the source, so the prefix may have to be brought back.
HIDE = """set -e
kept=$1 prefix=$2 build=$3 source=$4
shift 4
mount --rbind "$prefix" "$kept"
mount -t tmpfs none "$build"
[ ! -d "$source" ] || mount -t tmpfs none "$source"
[ -d "$prefix" ] || { mkdir -p "$prefix"; mount --rbind "$kept" "$prefix"; }
exec "$@"
"""


@pytest.fixture
def hiding(scratch):
    """The words that run a command where the trees cannot be seen. None, without the right to."""
    kept = scratch.parent / "prefix"
    kept.mkdir()
    words = ["unshare", "--mount", "sh", "-c", HIDE, "sh", kept, PREFIX, BUILD, SOURCE]
    return words if needs.mount_namespaces.is_met() else []


@pytest.fixture
def installed(scratch, hiding):
    wrapper = scratch.parent / "hotbin"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*hiding, BIN / "hotbin"]))} "$@"\n')
    wrapper.chmod(0o755)
    return Hotbin(wrapper)


def test_the_trees_are_out_of_reach(hiding):
    needs.mount_namespaces.require()
    for path in SOURCE / "configure.ac", BUILD / "hotbin-collect":
        assert path.exists()
        run(*hiding, "test", "-e", path, status=1)


def test_record_and_report(installed):
    installed.record(build("burn.c"), 50, 100)
    installed.report().assert_shares({"alpha": 1, "beta": 2})
    assert "<alpha>" in installed.run("annotate", "--assembly").stdout


def test_bpf_capture(installed):
    needs.bpf_waits.require()
    installed.record(
        build("waits.c"), "sleep", 50, sampling=(), options=["--wall", "--capture=bpf"]
    )
    assert ";wait_on_sleep" in installed.run("export", "--format=folded", "state:blocked").stdout


def test_xml_follows_the_installed_schema(installed):
    require_tools("xmllint")
    installed.record(build("burn.c"), 20, 20)
    xml = installed.run("report", "--xml").stdout
    run("xmllint", "--noout", "--schema", DATA / "hotbin" / "hotbin-report.xsd", "-", input=xml)


def test_jvm_agent(installed):
    require_tools("java", "javac")
    needs.jvm_agent.require()
    run("javac", "-d", ".", PROGRAMS / "Spinner.java")
    said = installed.record("java", "Spinner", 500, options=["--jit"]).stderr
    assert "-agentpath:" in said  # The JVM repeats its JAVA_TOOL_OPTIONS.
    assert any("Spinner" in row["symbol"] for row in installed.report().select(image="[jit]"))


def test_oprofile_names(installed, hiding):
    installed.require_sampling()
    compat = LIBEXEC / "hotbin" / "compat"
    assert sorted(os.listdir(compat)) == sorted(path.name for path in BUILD.glob("compat/o*"))
    run(*hiding, compat / "operf", *SAMPLING[:2], build("burn.c"), 50, 50)
    assert Path("oprofile_data").is_dir()
    assert "alpha" in run(*hiding, compat / "opreport", "-l").stdout


def test_bash_finds_the_function():
    script = DATA / "bash-completion" / "completions" / "hotbin"
    assert "-F _hotbin" in run("bash", "-c", '. "$0"; complete -p hotbin', script).stdout
