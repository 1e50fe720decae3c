# SPDX-License-Identifier: GPL-3.0-or-later
"""Comparisons of --inclusive and --tree, --drift, and the layout for terminals."""

import csv
import json
import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest
from harness import assert_refused, hotbin, run
from harness.exact import build, record
from harness.places import HOTBIN
from harness.sides import SIDES, samples, session


def stacks(counts, **options):
    """A key is a stack, outermost first. It is whole if it starts with main."""
    return "".join(samples(n, *stack.split()[::-1], **options) for stack, n in counts.items())


def sides(before, after):
    session("old", stacks(before))
    session("new", stacks(after))


def rows(*arguments):
    return json.loads(hotbin("report", "--format=json", *arguments).stdout)["rows"]


def outline(*arguments):
    """Each row as its indented name, its samples on both sides and its verdict."""
    return [
        f"{' ' * row.get('depth', 0)}{row['symbol'] or row['label']} "
        f"{row['before_samples']} {row['after_samples']} {row['verdict']}"
        for row in rows(*arguments, *SIDES)
    ]


def regressions(*arguments):
    messages = hotbin("report", "--fail-above=5", *arguments, *SIDES, status=1).stderr
    return re.findall(r"regression: (.*) adds", messages)


@pytest.fixture
def slower_on_one_path():
    sides(
        {"main left leaf": 100, "main right leaf": 200, "main right": 5},
        {"main left leaf": 400, "main right leaf": 200, "main right": 5},
    )


def test_totals_are_compared(slower_on_one_path):
    assert outline("--inclusive") == [
        "main 305 605 grew",
        "leaf 300 600 grew",
        "left 100 400 grew",
        "right 205 205 noise",
    ]
    assert outline("--inclusive", "-i", "left,right", "-e", "left") == ["right 205 205 noise"]
    hotbin("report", "--inclusive", "-i", "right", "--fail-above=99", *SIDES)
    (image,) = rows("--inclusive", "--by=image", *SIDES)
    assert (image["after_samples"], image["after_self_samples"]) == (605, 605)


def test_a_tree_shows_the_path_that_changed(slower_on_one_path):
    assert outline("--tree") == [
        "main 305 605 grew",
        " left 100 400 grew",
        "  leaf 100 400 grew",
        " right 205 205 noise",
        "  leaf 200 200 noise",
    ]
    assert outline("--tree", "--invert") == [
        "leaf 300 600 grew",
        " left 100 400 grew",
        "  main 100 400 grew",
        " right 200 200 noise",
        "  main 200 200 noise",
        "right 5 5 noise",
        " main 5 5 noise",
    ]
    assert regressions("--tree") == ["leaf in app, called by left,"]
    assert regressions("--tree", "--invert") == ["leaf in app"]
    assert regressions("--tree", "--invert", "-t", "90") == ["leaf in app"]


@pytest.mark.parametrize("view", ["--inclusive", "--tree", "--tree --invert"])
def test_the_formats_agree(slower_on_one_path, view):
    wanted = rows(*view.split(), *SIDES)
    assert sum(row["before_self_samples"] for row in wanted) == 305

    text = hotbin("report", "--format=csv", *view.split(), *SIDES).stdout
    for line, row in zip(csv.DictReader(text.splitlines()), wanted, strict=True):
        assert list(line) == list(row)
        assert [type(value)(line[name]) for name, value in row.items()] == list(row.values())

    text = hotbin("report", "-n", *view.split(), *SIDES).stdout
    for line, row in zip(text.splitlines(), wanted, strict=True):
        assert line.startswith(f"{row['after_samples']} ")
        assert line.endswith(f" {'app':25}{'  ' * row.get('depth', 0)}{row['symbol']}")


def test_a_sample_counts_once_under_recursion_and_clones():
    sides({"main f f g f": 10}, {"main f f.part.0 g": 20})
    assert "f 10 20 noise" in outline("--inclusive")


def test_the_callers_of_a_regression_do_not_pass_for_drift():
    steady = {f"main steady{i}": 100 for i in range(5)}
    path = "main " + " ".join(f"caller{i}" for i in range(20)) + " leaf"
    sides({path: 100, **steady}, {path: 300, **steady})
    for view in ("--inclusive",), ("--tree",), ("--tree", "--invert"):
        assert "leaf 100 300 grew" in map(str.strip, outline(*view))


def test_a_threshold_keeps_a_path_that_is_heavy_on_one_side_whole():
    sides({"main a leaf": 1, "main b": 99}, {"main a leaf": 6, "main b": 4})
    assert outline("--tree", "--invert", "-t", "50")[:3] == [
        "leaf 1 6 noise",
        " a 1 6 noise",
        "  main 1 6 noise",
    ]


def test_cost_that_may_have_moved_to_truncated_stacks_is_uncertain():
    sides({"main a x leaf": 200, "main b": 100}, {"x leaf": 200, "main b": 300})
    verdicts = {line.split()[0]: line.split()[-1] for line in outline("--inclusive")}
    assert (verdicts["a"], verdicts["[truncated]"]) == ("uncertain", "uncertain")
    assert (verdicts["b"], verdicts["leaf"]) == ("grew", "noise")

    failed = hotbin("report", "--tree", "--fail-above=5", "-e", "b", *SIDES, status=1)
    assert "cannot tell" in failed.stderr and "differ in their incomplete" in failed.stderr


def test_a_function_of_one_side_can_be_selected():
    sides({"main a": 50}, {"main a": 50, "main fresh": 50})
    assert outline("--inclusive", "-i", "fresh") == ["fresh 0 50 grew"]
    assert outline("--tree", "-i", "fresh") == ["main 0 50 grew", " fresh 0 50 grew"]
    assert "of those functions is 0" in hotbin("report", "--inclusive", "-ifresh", *SIDES).stderr


def test_both_sides_need_stacks():
    sides({"a": 5}, {"main a": 5})
    assert_refused(hotbin("report", "--tree", *SIDES, status=1), "before: the session has no call")


def test_paths_through_a_stripped_build_are_unmatched():
    record(build("burn.c", name="old"), 200, 200, options=("-g",))
    program = build("burn.c", "-O1", name="new")
    run("strip", program)
    record(program, 200, 200, options=("-g",))
    for view in "--tree", "--inclusive":
        found = rows(view, "{session:previous}{}")
        assert {row["verdict"] for row in found if row["symbol"] == "alpha"} == {"unmatched"}
        assert not any(row["verdict"] in ("grew", "shrank") for row in found)


def test_drift_sets_the_change_that_counts_as_none():
    sides({"main a": 500}, {"main a": 1000})
    for view in "-l", "--inclusive", "--tree":
        hotbin("report", view, "--fail-above=5", "--drift=50%", *SIDES, status=1)
        hotbin("report", view, "--fail-above=5", "--drift=100", *SIDES)


def on_terminal(width, *arguments, **environment):
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (1000, width))
    environment = {"TERM": "xterm", "NO_COLOR": "1", "PAGER": "", **environment}
    command = [HOTBIN, "report", *arguments, *SIDES]
    output = b""
    with subprocess.Popen(command, stdout=writer, stderr=subprocess.DEVNULL, env=environment):
        os.close(writer)
        with open(reader, "rb", buffering=0) as screen, suppress(OSError):  # EIO marks the end.
            while chunk := screen.read(4096):
                output += chunk
    return output.decode().splitlines()


def test_a_terminal_gets_costs_with_the_largest_change_first():
    session("old", stacks({"main big": 1000, "main saved": 400, "main slower": 100, "main a": 2}))
    session("new", stacks({"main big": 505, "main saved": 25, "main slower": 150}, period=2000000))
    assert on_terminal(80, "-l") == [
        "cpu-clock: 1.50s before, 1.36s after, -9.5% (noise)",
        "A dot means no change beyond sampling noise and a drift of 10%.",
        "",
        "before  after  change      %  mark    symbol  image",
        " 400ms 50.0ms  -350ms   -88%  shrank  saved   app",
        " 100ms  300ms  +200ms  +200%  grew    slower  app",
        " 1.00s  1.01s +10.0ms  +1.0%  .       big     app",
        "2.00ms      0 -2.00ms   gone  .       a       app",
    ]
    assert on_terminal(80, "-ln", NO_COLOR="")[1].startswith("\033[31m 100ms")


def test_a_terminal_indents_a_tree_where_it_forks():
    sides(
        {"main run left leaf": 100, "main run right": 300, "main rare": 1},
        {"main run left leaf": 400, "main run right": 500},
    )
    assert [line[36:] for line in on_terminal(80, "--tree", "-n")] == [
        "main",
        "> run",
        "|-left",
        "| > leaf",
        "`-right",
    ]
    assert "Rows under 0.5% on both sides are hidden; -t 0 shows them." in on_terminal(80, "--tree")
    assert on_terminal(80, "--tree", "-t0")[-1].endswith("`-rare")


def test_a_terminal_tells_shortened_names_apart():
    both = {f"main sum<{'Long,' * 20}{kind}>": n for kind, n in (("int", 2), ("double", 1))}
    sides(both, both)
    first, second = on_terminal(80, "-ln")
    assert "{int}" in first and "{double}" in second


def test_a_terminal_never_hides_every_row():
    even = {f"main leaf{number}": 1 for number in range(201)}
    sides(even, even)
    assert len(on_terminal(80, "--tree", "--invert", "-n")) == 2 * len(even)


@pytest.mark.parametrize("view", ["-l", "--tree", "--by=application,image,symbol", "--by=image"])
def test_long_names_and_deep_trees_fit_a_terminal(view):
    name = "ns::" + "Long<int>::" * 9 + "\033run"
    ladder = {f"main {f'{name} ' * depth}leaf": 5 for depth in range(1, 40)}
    for directory in "old", "new":
        session(
            directory, stacks(ladder, image=f"/x/lib{'long' * 20}.so"), stacks({f"main {name}": 5})
        )
    lines = on_terminal(80, view)
    assert len(lines) > 4 and max(map(len, lines)) <= 80
    assert not any("\033" in line for line in lines)
