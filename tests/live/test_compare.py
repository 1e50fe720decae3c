# SPDX-License-Identifier: GPL-3.0-or-later
"""`{ A } { B }` in `hotbin report` and `hotbin export`."""

import csv
import itertools
import json
import re

import pytest
from harness import assert_refused, hotbin, run
from harness.exact import build, build_library, record

SIDES = ("{", "session:previous", "}", "{", "}")


def compare(*arguments):
    return json.loads(hotbin("report", "--format=json", *arguments).stdout)


def functions(*arguments):
    return {row["symbol"]: row for row in compare("-l", *arguments)["rows"]}


def record_both(before, after, options=()):
    program = build("burn.c")
    record(program, *before, options=options)
    record(program, *after, options=options)


def test_a_regression_is_found_across_builds_paths_and_clones():
    record(build("burn.c", name="old"), 100, 100)
    program = build("burn.c", "-O1", name="new")
    run("objcopy", "--redefine-sym=alpha=alpha.constprop.0", program)
    record(program, 400, 100)

    rows = functions(*SIDES)
    assert (rows["alpha"]["verdict"], rows["beta"]["verdict"]) == ("grew", "noise")
    assert rows["alpha"]["cost_change_percent"] == pytest.approx(300, rel=0.4)
    assert rows["beta"]["share_change_points"] == pytest.approx(-30, abs=10)
    assert compare(*SIDES)["rows"][0]["before_percent"] > 80

    failed = hotbin("report", "-l", "--fail-above=50", *SIDES, status=1)
    assert "alpha in new" in failed.stderr
    assert "beta" not in failed.stderr
    assert "grew" in failed.stdout
    hotbin("report", "-l", "--fail-above=300%", *SIDES)


@pytest.mark.parametrize(
    "names, rows",
    [
        (("libz.so.1.2", "libz.so.1.3.1"), 1),
        (("libpy3.9.so", "libpy3.11.so"), 1),
        (("libsha1sum.so", "libsha256sum.so"), 2),
    ],
)
def test_versions_of_a_library_match_and_other_libraries_do_not(names, rows):
    for name in names:
        record(build("loader.c"), build_library(f"-Wl,-soname,{name}", name=name), 50)
    assert sum(row["symbol"] == "alpha" for row in compare("-l", *SIDES)["rows"]) == rows


def test_gaining_share_is_no_regression():
    record_both((400, 100), (100, 100))
    rows = functions("--fail-above=0", *SIDES)
    assert rows["beta"]["share_change_points"] > 15
    assert (rows["alpha"]["verdict"], rows["beta"]["verdict"]) == ("shrank", "noise")


def test_repeated_runs_are_not_marked():
    """tests/unit/compare/significance.c does the same under seeded sampling noise."""
    program = build("burn.c")
    for index in range(5):
        record(program, 60, 30, options=("--session-dir", f"run{index}"))
    for a, b in itertools.combinations(range(5), 2):
        rows = functions(f"{{session:run{a}/current}}", f"{{session:run{b}/current}}")
        assert (rows["alpha"]["verdict"], rows["beta"]["verdict"]) == ("noise", "noise")


def test_formats_and_spellings_agree():
    record(build("burn.c", "-DHOT=gone"), 50, 50)
    record(build("burn.c", "-DHOT=fresh"), 50, 50)
    rows = functions(*SIDES)
    assert rows["fresh"]["cost_change_percent"] is None
    assert functions("{session:previous}{}") == rows
    assert functions("{ session:previous }", "{session:current", "}") == rows
    assert set(functions("-i", "beta", "image:burn", *SIDES)) == {"beta"}

    text = hotbin("report", "-l", *SIDES).stdout
    assert "samples  %        diff %    " in text
    assert re.search(rf"^{rows['fresh']['after_samples']} +\S+ +\+\+\+ .* fresh$", text, re.M)
    assert re.search(r"^0 +0.0000 +--- .* gone$", text, re.M)

    table = csv.DictReader(hotbin("report", "-l", "--format=csv", *SIDES).stdout.splitlines())
    beta = next(row for row in table if row["symbol"] == "beta")
    assert list(beta) == list(rows["beta"])
    assert int(beta["cost_change"]) == rows["beta"]["cost_change"]


def test_nameless_code_of_unlike_builds_is_not_matched():
    for name in ("one", "two"):
        program = build("burn.c", f"-DHOT={name}", f"-Wl,--build-id=0x{name.encode().hex() * 4}")
        run("strip", program)
        record(program, 100)
    result = compare("-l", *SIDES)
    own = [row for row in result["rows"] if row["image"] == program]
    assert {row["verdict"] for row in own} == {"unmatched"}
    assert not any(row["before_samples"] and row["after_samples"] for row in own)
    for field in ("before_samples", "after_samples"):
        assert sum(row[field] for row in result["rows"]) == result["total"][field]
    assert compare("-l", "{}", "{}")["rows"][0]["verdict"] == "noise"


def test_what_makes_no_sense_is_refused():
    record(build("burn.c"), 20)
    for arguments, phrase in [
        (("-X", *SIDES), "XML"),
        (("-c", *SIDES), "--tree --invert"),
        (("--drift=5",), "needs a comparison"),
        (("--drift=-1", *SIDES), "percentage"),
        (("--by=pid", *SIDES), "by pid"),
        (("{", "}"), "two pairs"),
        (("{}", "{"), "has no '}'"),
        (("{{}}",), "nested"),
        (("--fail-above=5",), "needs a comparison"),
        (("--fail-above=much", *SIDES), "percentage"),
    ]:
        assert_refused(hotbin("report", *arguments, status=2), phrase)
    assert_refused(hotbin("report", *SIDES, status=1), "first braces")
    record(build("burn.c"), 20, sampling=("-e", "minor-faults:1"))
    assert_refused(hotbin("report", *SIDES, status=1), "unlike events")


def test_folded_stacks_have_two_counts():
    record_both((50, 50), (150, 0), options=("-g",))
    rows = functions(*SIDES)
    lines = hotbin("export", "--format=folded", *SIDES).stdout.splitlines()
    stacks = [line.rsplit(" ", 2) for line in lines]
    assert len({stack for stack, _, _ in stacks}) == len(stacks)
    for name in ("alpha", "beta"):
        own = [stack for stack in stacks if stack[0].endswith((f";{name}", f";{name};spin"))]
        assert sum(int(stack[1]) for stack in own) >= 0.9 * rows[name]["before_samples"]
        assert sum(int(stack[2]) for stack in own) >= 0.9 * rows[name]["after_samples"]
    assert all(after == "0" for stack, _, after in stacks if ";beta" in stack)


def test_growth_within_the_allowance_for_drift_is_noise():
    """It is over three standard deviations."""
    record_both((2000, 100), (2260, 100))
    assert functions(*SIDES)["alpha"]["verdict"] == "noise"
