# SPDX-License-Identifier: GPL-3.0-or-later
"""What belongs to one side of a comparison: its options, its gaps and its level of detail."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from harness import addresses, assert_refused, build, hotbin, run
from harness.places import HOTBIN
from harness.sides import SIDES, lost, samples, session


def compare(*arguments, **options):
    return json.loads(hotbin("report", "-l", "--format=json", *arguments, **options).stdout)


def counts(result):
    return {row["symbol"]: (row["before_samples"], row["after_samples"]) for row in result["rows"]}


def verdicts(result):
    return {row["symbol"]: row["verdict"] for row in result["rows"]}


def folded(*arguments):
    result = hotbin("export", "--format=folded", *arguments)
    rows = (line.rsplit(" ", 2) for line in result.stdout.splitlines())
    return {stack: (int(before), int(after)) for stack, before, after in rows}, result.stderr


@pytest.fixture
def two_phases():
    session(
        "hotbin_data",
        samples(1, "parse"),
        samples(2, "main::{lambda()#1}"),
        samples(4, "parse", second=200),
        samples(8, "copy", image="/x/libc.so", second=200),
    )
    session("other dir", samples(16, "parse"))


@pytest.mark.parametrize(
    "line, before, after",
    [
        ("{ } { --session-dir='other dir' }", 15, 16),
        ("{ --session-dir 'other dir' } { }", 16, 15),
        ("--session-dir='other dir' { --session-dir=hotbin_data} {}", 15, 16),
        ("{ --time 100-150 } { --time=150- }", 3, 12),
        ("{--time -150} {--time=+50-}", 3, 12),
        ("--time 150- { --time -150 } { }", 3, 12),
        ("{ -i parse } { --include-symbols=copy }", 5, 8),
        ("{ -iparse} {-i copy}", 5, 8),
        ("-i parse { } { -i copy }", 5, 13),
        ("'{ -i parse --time 150- }' '{ image:app -e parse }'", 4, 10),
        ("'{-i parse}{-x}'", 5, 7),
        ("{ -i 'main::{lambda()#1}' } { -e 'main::{lambda()#1}'}", 2, 13),
        ("{ -e parse } { --exclude-symbols copy }", 10, 7),
        ("{ -x } { }", 7, 15),
        ("{ } { -fx}", 15, 7),
        ("{ --exclude-dependent} { -xi parse }", 7, 5),
        ("{ -t 1 } { --threshold=1.0% }", 15, 15),
        ("{ -x } -- { }", 7, 15),
    ],
)
def test_options_in_braces_belong_to_their_side(two_phases, line, before, after):
    words = shlex.split(line)
    total = compare(*words)["total"]
    assert (total["before_samples"], total["after_samples"]) == (before, after)

    os.symlink(HOTBIN, "opreport")
    os.symlink("hotbin_data", "oprofile_data")
    assert json.loads(run("./opreport", "--format=json", *words).stdout)["total"] == total
    if "-t" not in words:
        assert [sum(side) for side in zip(*folded(*words)[0].values())] == [before, after]


def test_other_options_apply_to_both_sides_and_must_agree(two_phases):
    assert hotbin("report", "{", "-l", "}", "{}").stdout == hotbin("report", "-l", "{}{}").stdout
    hotbin("report", "-o", "{}", "{}", "{}")
    assert "Compared" in Path("{}").read_text()
    for command, line, phrase in [
        ("report", "{ -t 1 } { -t 2 }", "--threshold applies to both sides"),
        ("report", "--fail-above=1 { } { --fail-above=900 }", "both '1' and '900'"),
        ("report", "{ -D none } { -D smart }", "--demangle"),
        ("report", "{ --by image } { --by symbol }", "--by"),
        ("report", "{ -o a } { -o A }", "--output-file"),
        ("report", "{ -X } { --format=json }", "XML"),
        ("report", "{ -i } { }", "missing argument"),
        ("export", "{ --format=html } { --format=folded }", "--format"),
    ]:
        assert_refused(hotbin(command, *shlex.split(line), status=2), phrase)


def test_a_shared_selection_may_match_on_one_side():
    session("old", samples(100, "kept"), samples(100, "gone", image="/x/libgone.so"))
    session("new", samples(100, "kept"), samples(100, "fresh"))

    result = compare("-i", "fresh", *SIDES)
    assert (counts(result), verdicts(result)) == ({"fresh": (0, 100)}, {"fresh": "grew"})
    assert "matches 'fresh'" in result["before"]["caveats"][-1]
    failed = hotbin("report", "-l", "-i", "fresh", "--fail-above=5", *SIDES, status=1)
    assert "fresh in app is new" in failed.stderr
    assert not re.search(r"\b(nan|inf)\b", failed.stdout + failed.stderr)

    for selection in "-igone", "lib-image:libgone.so", "-ekept,fresh":
        assert counts(compare(selection, "--fail-above=0", *SIDES)) == {"gone": (100, 0)}
        assert folded(selection, *SIDES)[0] == {"app;gone": (100, 0)}

    assert_refused(hotbin("report", "-i", "typo", *SIDES, status=1), "neither side", "'typo'")
    own = ("{", "--session-dir=old", "}", "{", "--session-dir=new", "-i", "typo", "}")
    assert_refused(hotbin("report", *own, status=1), "second braces", "'typo'")


def test_lost_samples_are_part_of_the_cost():
    session("old", samples(1500, "work"))
    session("new", samples(1000, "work"), lost(2000))
    result = compare("--fail-above=5", *SIDES, status=1)
    assert (result["total"]["cost_change_percent"], result["total"]["verdict"]) == (100, "grew")
    assert (result["before"]["cost_scale"], result["after"]["cost_scale"]) == (1, 3)
    assert folded(*SIDES)[0] == {"app;work": (500, 1000)}

    session("old", samples(3000, "work"))
    assert compare("--fail-above=5", *SIDES)["total"]["cost_change"] == 0


def test_a_gap_that_could_hide_a_regression_fails_the_limit():
    session("old", samples(1000, "work"), samples(2000, "rest"))
    session("new", samples(300, "work"), samples(700, "rest"), lost(2000))
    failed = hotbin("report", "-l", "-i", "work", "--fail-above=5", *SIDES, status=1)
    assert "cannot tell" in failed.stderr and "after: samples were lost" in failed.stderr
    assert "(uncertain)" in failed.stdout

    session("new", samples(300, "work"))
    with open("new/current", "ab") as file:
        file.write(b"torn")
    assert set(verdicts(compare(*SIDES)).values()) == {"uncertain"}
    assert "incomplete" in hotbin("report", "--fail-above=5", *SIDES, status=1).stderr


def test_a_clock_without_periods_is_not_compared_with_nanoseconds():
    session("old", samples(10, "work"))
    session("new", samples(20, "work", period=None))
    assert_refused(hotbin("report", *SIDES, status=1), "after: the samples have no periods")


def test_stacks_are_compared_only_if_both_sides_have_them():
    session("old", samples(100, "work"))
    session("new", samples(100, "work", "main"))
    stacks, notes = folded(*SIDES)
    assert stacks == {"app;work": (100, 100)}
    assert "before: 100% of the samples have no call stack" in notes
    assert_refused(hotbin("export", "--format=folded", "-i", "main", *SIDES, status=1), "neither")


def record_inlined(directory, *flags):
    """Makes a session with one sample on each byte of a function that has an inlined call."""
    program = build("burn.c", *flags)
    start = addresses(program)["alpha"]
    text = [samples(1, (start + at, "alpha"), image=program) for at in range(100)]
    session(directory, *text, options=("--binary", program))
    return program


@pytest.mark.parametrize("option", ["-p", "-R"])
def test_inlined_calls_are_compared_only_if_both_sides_have_them(option):
    program = record_inlined("old")
    saved = Path("saved" + program)
    saved.parent.mkdir(parents=True)
    os.rename(program, saved)
    record_inlined("new", "-Wl,--build-id=0x1234abcd")

    stacks, notes = folded(*SIDES)
    assert stacks == {"app;alpha": (100, 100)}
    assert "before: burn has no debug data on this side" in notes

    stacks, notes = folded("{", "--session-dir=old", option, "saved", "}", *SIDES[3:])
    assert len(stacks) > 1 and "on this side" not in notes
    assert all(before == after for before, after in stacks.values())
    assert "on this side" in folded(*SIDES[:-1], option, "saved", "}")[1]


def test_functions_that_a_stripped_side_cannot_name_are_not_new():
    session("old", samples(500, "[unknown]").replace("+0x0", ""))
    session("new", samples(500, "work"))
    assert set(verdicts(compare("--fail-above=5", *SIDES)).values()) == {"unmatched"}
