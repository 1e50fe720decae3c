# SPDX-License-Identifier: GPL-3.0-or-later
"""The pager, with scripts in the place of less."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import hotbin
from harness.places import BUILD
from harness.terminal import Terminal, on_terminal

MARK = "sed s/^/paged:/"


@pytest.fixture(autouse=True)
def session():
    """Its listings are larger than a pipe, so hotbin is still writing when a pager quits."""
    for name, first in ("previous", 1), ("current", 3000):
        lines = ["app 1 1.0: 1 cycles: 10 hot (/no/app)\n"] * first
        lines += [f"app 1 2.0: 1 cycles: {i + 32:x} f{i:060} (/no/app)\n" for i in range(3000)]
        Path(name).write_text("".join(lines))
        hotbin("import", name)


def script(name, body):
    path = Path("bin", name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_the_pager_is_chosen_as_git_chooses_it():
    script("less", 'echo "less with $LESS"; cat >/dev/null')
    path = f"{Path('bin').absolute()}:{os.environ['PATH']}"
    assert on_terminal("report", PATH=path) == "less with FRX\n"
    assert on_terminal("report", PATH=path, LESS="S") == "less with S\n"
    assert "paged:" in on_terminal("report", PATH=path, PAGER=MARK)
    assert "paged:" in on_terminal("script", PAGER="false", HOTBIN_PAGER=MARK)

    plain = on_terminal("--no-pager", "report", PAGER=MARK)
    assert "100.000" in plain and "paged:" not in plain
    for none in "", "cat":
        assert on_terminal("report", PAGER=MARK, HOTBIN_PAGER=none) == plain
    assert "100.000" in on_terminal("report", PATH=path, TERM="dumb")


def test_the_layout_is_the_same_behind_the_pager():
    direct = on_terminal("--no-pager", "report", "-l", columns=70)
    assert "\033[31m" in direct and "..." in direct
    assert on_terminal("report", "-l", PAGER="cat -", columns=70) == direct

    comparison = ("report", "-l", "{", "session:previous", "}", "{", "}")
    assert on_terminal(*comparison, PAGER="cat -") == on_terminal("--no-pager", *comparison)


def test_no_pager_starts_without_output_for_it():
    pager = "touch started; cat"
    on_terminal("report", "-o", "file", PAGER=pager)
    assert Path("file").read_text() == hotbin("report").stdout
    assert "unknown option" in on_terminal("report", "--nonsense", PAGER=pager, status=2)
    assert "hot" in on_terminal("export", "--format=folded", PAGER=pager)
    opreport = BUILD / "compat" / "opreport"
    assert "app" in on_terminal("--session-dir=hotbin_data", program=opreport, PAGER=pager)
    hotbin("report", env={**os.environ, "PAGER": pager})
    assert not Path("started").exists()


def test_a_missing_pager_loses_no_output():
    direct = on_terminal("--no-pager", "report", "-l")
    for pager in "no-such-pager", "false":
        shown = on_terminal("report", "-l", PAGER=pager)
        assert f"the pager '{pager}' failed" in shown and shown.endswith(direct)

    Path("bin").mkdir()
    Path("bin/setsid").symlink_to(shutil.which("setsid"))
    assert on_terminal("report", "-l", PATH=str(Path("bin").absolute())) == direct


def test_quitting_early_keeps_the_status_and_the_last_messages():
    assert on_terminal("script", PAGER="head -1").count("\n") <= 2
    assert "hotbin:" not in on_terminal("report", "-l", PAGER="head -1")

    comparison = ("report", "-l", "--fail-above=1", "{", "session:previous", "}", "{", "}")
    failure = hotbin(*comparison, status=1).stderr.splitlines()[-1]
    assert failure in on_terminal(*comparison, PAGER="true", status=1).splitlines()


def test_earlier_warnings_are_at_the_top_of_the_pager():
    warning = hotbin("report", "-lg").stderr.splitlines()[0]
    shown = on_terminal("report", "-lg", PAGER=MARK)
    assert shown.startswith(f"paged:{warning}\n") and shown.count(warning) == 1


def test_the_pager_keeps_the_users_identity():
    """To look for debug data, root's report becomes nobody."""
    shown = on_terminal("report", "-lg", PAGER="cat >/dev/null; id -u")
    assert shown == f"{os.geteuid()}\n"


@pytest.mark.parametrize("form", ["exec {}", "{}; true"])
def test_after_ctrl_c_hotbin_ends_only_when_the_pager_has(form):
    pager = script("pager", 'trap "" INT; echo ready; read key </dev/tty; echo restored')
    with Terminal("report", "-l", PAGER=form.format(pager)) as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("^C")
        terminal.type("q\n")
        assert terminal.finish() == -signal.SIGINT
        assert terminal.text.endswith("restored\n")


def test_a_kill_reaches_the_pager():
    with Terminal("report", "-l", PAGER="echo ready; read key </dev/tty") as terminal:
        terminal.expect("ready")
        terminal.process.terminate()
        assert terminal.finish() == -signal.SIGTERM
