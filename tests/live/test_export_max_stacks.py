# SPDX-License-Identifier: GPL-3.0-or-later
"""`export --max-stacks`, as pprof reads the result."""

import gzip
import random
import re
from pathlib import Path

import pytest
from harness import assert_refused, hotbin
from harness.consumers import pprof, pprof_top
from harness.sides import samples, session


def export(*options):
    hotbin("export", "--format=pprof", "-o", "profile", *options)
    return pprof("profile", "-raw")


def count_stacks(raw):
    return len(re.findall(r"^ +\d+ +\d+:", raw, re.M))


@pytest.fixture
def many_stacks():
    rng = random.Random(1)
    texts = [samples(500, "hot", "main")]
    for _ in range(600):
        stack = [f"{letter}{rng.randrange(4)}" for letter in "utsrq"[rng.randrange(4) :]]
        text = samples(rng.choice([1, 1, 1, 4]), *stack, "main")
        texts.append(text.replace("app 7 ", f"app {rng.randrange(7, 10)} "))
    session("hotbin_data", *texts)


@pytest.mark.usefixtures("many_stacks")
@pytest.mark.parametrize("limit", [150, 40, 3])
def test_light_stacks_go_to_their_callers(limit):
    assert count_stacks(export()) > 300
    whole = pprof_top("profile")
    assert limit * 0.8 - 1 <= count_stacks(export(f"--max-stacks={limit}")) <= limit

    merged = pprof_top("profile")
    assert (merged["hot"], merged["main"][1]) == (whole["hot"], whole["main"][1])
    assert all(total <= whole[name][1] for name, (_, total) in merged.items())
    assert f"into {count_stacks(pprof('profile', '-raw'))}:" in pprof("profile", "-comments")


@pytest.mark.usefixtures("many_stacks")
def test_threads_are_merged_before_any_stack_is_cut():
    raw = export()
    whole, content = pprof_top("profile"), gzip.decompress(Path("profile").read_bytes())
    export(f"--max-stacks={count_stacks(raw)}")
    assert gzip.decompress(Path("profile").read_bytes()) == content

    merged = export(f"--max-stacks={count_stacks(raw) - 1}")
    assert pprof_top("profile") == whole
    assert "comm:[app]" in merged and "tid:" in raw and "tid:" not in merged


def test_events_stay_apart():
    faults = samples(3, "a", "main") + samples(1, "b", "_start")
    session("hotbin_data", samples(9, "a", "main"), faults.replace("cpu-clock", "page-faults"))
    assert re.findall(r"^ +(\d+) +\d+ +(\d+) +\d+:", export("--max-stacks=2"), re.M) == [
        ("9", "0"),
        ("0", "4"),
    ]
    result = hotbin("export", "--format=pprof", "-o", "profile", "--max-stacks=1", status=2)
    assert_refused(result, "at least 2")
