# SPDX-License-Identifier: GPL-3.0-or-later
"""The lint that checks the direction of includes, on made-up trees."""

import sys
from pathlib import Path

import pytest
from harness import run
from harness.places import SOURCE


def lint(tree, status):
    """`tree` maps each file to the header that it includes, if any."""
    for name, header in tree.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f'#include <stdio.h>\n#include "{header}"\n' if header else "")
    return run(sys.executable, SOURCE / ".ci/includes.py", *tree, status=status).stdout


@pytest.mark.parametrize(
    "upper, lower",
    [
        ("libsession/a", "libbase/b"),
        ("report/views/a", "report/data/b"),
        ("report/main", "report/commands/b"),
        ("collector/events/a", "collector/commands"),
        ("collector/sources/rings/a", "collector/sources/source"),
        ("collector/sources/source", "collector/sources/perf/b"),
    ],
)
def test_includes_may_only_point_down(upper, lower):
    assert lint({f"{upper}.c": f"{lower}.h"}, status=0) == ""
    expected = f"{lower}.c:2: {upper}.h is not in a lower layer\n"
    assert lint({f"{lower}.c": f"{upper}.h"}, status=1) == expected


def test_folders_of_one_layer_are_independent():
    tree = {"report/a.c": "collector/b.h", "collector/c.c": "report/d.h"}
    assert lint(tree, status=1).count("not in a lower layer") == 2


def test_a_relative_path_is_resolved():
    tree = {"libbase/a.c": "../libsession/b.h", "libsession/b.h": None}
    assert lint(tree, status=1) == "libbase/a.c:2: libsession/b.h is not in a lower layer\n"


@pytest.mark.parametrize("folder", ["libnew", "libbase/new", "report/data/new"])
def test_an_unlisted_folder_fails(folder):
    assert lint({f"{folder}/a.c": None}, status=1).startswith(f"{folder}/ is missing from ORDER")


def test_every_cycle_among_modules_is_reported():
    edges = "ab", "bc", "ca", "xy", "yx", "zz"
    found = lint({f"libbase/{a}.c": f"libbase/{b}.h" for a, b in edges}, status=1)
    assert found.replace("libbase/", "").splitlines() == [
        "cycle of includes: a -> b -> c -> a",
        "cycle of includes: x -> y -> x",
    ]
