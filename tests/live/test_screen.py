# SPDX-License-Identifier: GPL-3.0-or-later
"""`hotbin top` and `hotbin browse`, in a real terminal emulator."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import (
    assert_refused,
    build,
    exact,
    hotbin,
    needs,
    ordinary_user,
    rename_symbols,
    report,
    require_sampling,
    require_tools,
)
from harness.attaching import FAULTS, puppet, wait_until
from harness.driver import Hotbin, with_collector_script
from harness.needs import NOBODY
from harness.places import HOTBIN, PROGRAMS
from harness.tmux import tmux

REVERSE = "\x1b[7m"


@pytest.fixture
def terminal():
    require_tools("tmux")
    with tmux() as opened:
        yield opened


@pytest.fixture
def browsing(terminal):
    exact.record(exact.build("burn.c"), 100, 300, options=["-g"])
    terminal.start(HOTBIN, "browse")
    terminal.wait_for("alpha", "q quit")
    return terminal


def wait_for_cursor(terminal, text):
    def is_there(_):
        return any(REVERSE in line and text in line for line in terminal.screen("-e").splitlines())

    terminal.wait_until(is_there)


def start_top(terminal, *arguments, before=()):
    """Returns the directory that holds top's temporary one."""
    require_sampling()
    temporary = Path("tmp").absolute()
    temporary.mkdir(mode=0o777)
    temporary.chmod(0o777)
    terminal.start("env", f"TMPDIR={temporary}", *(before or [HOTBIN]), "top", *FAULTS, *arguments)
    terminal.wait_for("Functions", "q quit")
    return temporary


def assert_leaves_nothing(temporary):
    def names_it(process):
        try:
            return os.fsencode(temporary) in (process / "cmdline").read_bytes()
        except OSError:
            return False

    wait_until(lambda: not any(temporary.iterdir()))
    wait_until(lambda: not any(map(names_it, Path("/proc").glob("[0-9]*"))))


def test_browse_leads_from_a_search_to_callers_the_tree_and_the_hot_line(browsing):
    samples = report().samples(symbol="beta")
    assert re.search(rf"%\s+{samples}  beta +burn$", browsing.screen(), re.M)

    browsing.press("/alph", "Enter", "c")
    assert re.search(r"Callers\n.* main ", browsing.wait_for("callees of alpha", "Callers"))
    browsing.press("Home", "a")
    browsing.wait_for("Code of alpha")
    browsing.press("a")
    source = (PROGRAMS / "burn.h").read_text() + (PROGRAMS / "burn.c").read_text()
    screen = browsing.wait_until(lambda screen: not re.search(r"burn\.[ch]:\d", screen))
    hottest = max(
        re.findall(r"^ *([\d.]+)% +[\d.]+% +\d+  (.*)", screen, re.M), key=lambda r: float(r[0])
    )
    assert float(hottest[0]) > 90 and hottest[1].strip() in source
    wait_for_cursor(browsing, hottest[1].strip())

    browsing.press("t")
    assert re.search(r"- main\n.* beta\n(.*\n)*.* alpha\n", browsing.wait_for("Call tree", "alpha"))
    browsing.press("?")
    browsing.wait_for("Keys", "search")
    browsing.press("q")
    assert browsing.assert_is_sane() == 0


@pytest.mark.parametrize("keys", [["C-c"], ["C-\\"], ["/", "C-c"]], ids=" ".join)
def test_an_interrupt_leaves_the_terminal_sane(browsing, keys):
    browsing.press(*keys)
    assert browsing.assert_is_sane() == 0


def test_a_suspended_screen_comes_back(browsing):
    browsing.press("C-z")
    browsing.assert_is_sane()
    browsing.start("fg")
    browsing.wait_for("alpha", "q quit")
    browsing.press("a")
    browsing.wait_for("Code of beta")
    browsing.press("q")
    assert browsing.assert_is_sane() == 0


def test_the_screen_follows_the_size_of_its_window(browsing):
    for columns, lines in (140, 40), (20, 3), (3, 1), (80, 24):
        browsing.command("resize-window", "-x", columns, "-y", lines)
        browsing.press("t", "a", "f")
        if lines > 20:
            browsing.wait_until(
                lambda screen: "q quit" in screen.splitlines()[lines - 1]
                and screen.splitlines()[2].find("image") > columns * 3 // 4
            )
    browsing.press("q")
    assert browsing.assert_is_sane() == 0


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_is_honoured(terminal, no_color):
    exact.record(exact.build("burn.c"), 100, 300)
    terminal.start("env", f"NO_COLOR={no_color}", HOTBIN, "browse")
    terminal.wait_for("alpha", "q quit")
    assert bool(re.search(r"\x1b\[3[1-7]m", terminal.screen("-e"))) == (not no_color)


def test_hostile_names_stay_text_on_their_own_rows(terminal):
    names = [
        "\x1b]2;owned\x07\x1b[2J",
        "a\nb\rc\bd",
        "%s%n",
        "日本語" * 40,
        "x" * 3000,
        "\udcff\u202e",
    ]
    program = exact.build("many.c")
    rename_symbols(program, names)
    exact.record(program, 50, options=["-g"])
    terminal.start(HOTBIN, "browse")

    screen = terminal.wait_for(
        "q quit", r"\x1b]2;owned\x07", r"a\x0ab\x0dc", "%s%n", "日本語", r"\xff"
    )
    assert sum(line.endswith(" many") for line in screen.splitlines()) >= len(names)
    terminal.press("/owned", "Enter", "c", "Home", "a", "t", "q")
    assert terminal.assert_is_sane() == 0
    assert "owned" not in terminal.variable("pane_title")


@pytest.mark.parametrize(
    "command, instead", [("top", "hotbin record"), ("browse", "hotbin report")]
)
def test_without_a_terminal_it_says_what_to_use(command, instead):
    assert_refused(hotbin(command, status=1), "needs a terminal", instead)


@pytest.mark.parametrize(
    "words, status, cause",
    [
        ([HOTBIN, "browse"], 1, "there is no session"),
        (["env", "TERM=dumb", HOTBIN, "browse"], 1, "TERM=dumb"),
        (["env", "TERM=nonesuch", HOTBIN, "browse"], 1, "TERM=nonesuch"),
        ([HOTBIN, "top", "--wall", "-e", "cycles"], 2, "--wall cannot be used with --events"),
        ([HOTBIN, "top", "--comm", "no such name"], 1, "no running process matches"),
        (["env", "TMPDIR=/nowhere", HOTBIN, "top"], 1, "set TMPDIR"),
    ],
)
def test_an_error_is_a_plain_message(terminal, words, status, cause):
    terminal.start(*words)
    terminal.wait_until(lambda screen: cause in screen.replace("\n", "").partition("hotbin: ")[2])
    assert terminal.assert_is_sane() == status


def save_until_faults_arrive(terminal):
    def has_saved_them():
        terminal.press("s")
        terminal.wait_for("Saved", "hotbin_data/current")
        return "touch" in hotbin("report", "-l", status=None).stdout

    wait_until(has_saved_them)


def test_top_shows_the_present_pauses_and_saves(terminal):
    with puppet() as target:
        temporary = start_top(terminal, "-p", target.pid)
        terminal.press("Space")
        terminal.wait_for("PAUSED")
        target.order("faults", 200)
        save_until_faults_arrive(terminal)
        assert "touch" not in terminal.screen()

        terminal.press("Space")
        target.order("faults", 100)
        terminal.wait_for("touch")
        terminal.press("Space", "/touch", "Enter", "a")  # Root gives up its privileges here.
        terminal.wait_for("Code of touch", "puppet.c")
        terminal.press("Space")
        terminal.wait_for("No samples in the last seconds")

        terminal.press("s")
        terminal.wait_for("Saved")
        report().assert_faults(300, calls=2, symbol="touch")
        terminal.press("q")
        assert terminal.assert_is_sane() == 0
        assert_leaves_nothing(temporary)
        assert target.poll() is None


def start_hurried_top(terminal, target):
    """The collector is made to rotate every 0.1 s, so that ten minutes pass in four seconds."""
    collector = HOTBIN.with_name("hotbin-collect")
    with_collector_script(
        f'#!/bin/bash\necho "$@" >passed\nexec "{collector}" "${{@/--rotate=*/--rotate=0.1}}"\n'
    )
    return start_top(terminal, "-p", target.pid, before=["./hotbin"])


def test_top_catches_up_with_the_sessions_that_passed_in_a_pause(terminal):
    def await_rotations():
        for _ in range(2):
            newest = max(temporary.glob("*/*Z"))
            wait_until(lambda newest=newest: max(temporary.glob("*/*Z")) > newest)

    with puppet() as target:
        temporary = start_hurried_top(terminal, target)
        terminal.press("Space")
        terminal.wait_for("PAUSED")
        await_rotations()
        target.order("faults", 200)
        save_until_faults_arrive(terminal)
        await_rotations()
    terminal.wait_for("The recording has ended")
    terminal.press("Space")
    terminal.wait_for("touch")


def test_top_outlasts_the_time_that_it_keeps(terminal):
    with puppet() as target:
        temporary = start_hurried_top(terminal, target)
        passed = re.search(r"--rotate=(\d+) --keep=(\d+)", Path("passed").read_text())
        assert int(passed[1]) * (int(passed[2]) - 1) == 600
        target.order("faults", 200)
        save_until_faults_arrive(terminal)
        newest = max(temporary.glob("*/*Z"))
        wait_until(lambda: min(temporary.glob("*/*Z")) > newest)
        assert len(list(temporary.glob("*/*Z"))) <= int(passed[2]) + 2

        shutil.rmtree("hotbin_data")
        target.order("faults", 100)
        save_until_faults_arrive(terminal)

        # The screen shows only the last seconds, so the faults go on.
        terminal.wait_until(lambda screen: target.order("faults", 1) and "touch" in screen)
        terminal.press("q")
        assert terminal.assert_is_sane() == 0
    assert report().samples(symbol="touch") < 200


def test_top_stays_when_its_command_has_ended(terminal):
    temporary = start_top(terminal, exact.build("burn.c"), 100, 300)
    terminal.wait_for("ENDED", "alpha", "beta")
    terminal.press("q")
    assert terminal.assert_is_sane() == 0
    assert_leaves_nothing(temporary)


def test_top_gives_the_status_of_a_failed_command_in_full(terminal):
    os.mkfifo("gate")
    start_top(terminal, "sh", "-c", "read line < gate; exit 3")
    terminal.command("resize-window", "-x", 40, "-y", 24)
    os.close(os.open("gate", os.O_WRONLY))
    message = "with exit status 3. s saves it, and q quits.".replace(" ", "")
    terminal.wait_until(lambda screen: message in "".join(screen.split()))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP])
def test_a_killed_top_leaves_no_collector_and_no_files(terminal, number):
    with puppet() as target:
        temporary = start_top(terminal, "-p", target.pid)
        shell = terminal.variable("pane_pid")
        os.kill(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()), number)
        assert_leaves_nothing(temporary)


@needs.root.mark
def test_an_ordinary_user_sees_their_own_processes(terminal):
    require_tools("setpriv")
    needs.sampling_as_nobody["user"].require()
    program = ordinary_user().program
    uid = NOBODY - 1 - os.getpid() % 1000  # Other tests run processes as nobody.
    identity = {"user": uid, "group": uid, "extra_groups": ()}
    build("puppet.c")
    with puppet() as other, puppet(Hotbin(program, **identity)) as own:
        become = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", program]
        start_top(terminal, before=become)
        other.order("faults", 100)
        own.order("faults", 100)
        terminal.press("p")
        assert f" {other.pid} " not in terminal.wait_for(f"--user {uid}", f" {own.pid} ")
