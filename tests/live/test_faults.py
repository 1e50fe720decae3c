# SPDX-License-Identifier: GPL-3.0-or-later
"""Whichever allocation or write fails, the result is right or refused, and nothing is lost."""

import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import build, hotbin, needs, record, report, require_sampling
from harness.sessions import make_current, stored

# How many faults of a kind each command meets. Set it high to try every one.
TRIALS = int(os.environ.get("HOTBIN_FAULT_TRIALS", 20))
KINDS = ["FAIL_ALLOCATION", "FAIL_WRITE"]
OLD = b"an earlier result\n"

SCRIPT = """\
app 100 [001] 10.000100: 250000 cpu-clock:u:
\t401010 parse+0x10 (/made-up/app)
\t402020 main+0x20 (/made-up/app)

app 100 [001] 10.000350: 250000 cpu-clock:u:
\t402030 main+0x30 (/made-up/app)

"""


@pytest.fixture
def faults():
    """Yields environments: one without a fault, one with short writes, and then the failures."""
    needs.no_asan.require()
    library = build("failing.c", "-shared", "-fPIC", name="../failing.so")
    counts = Path("../counts").absolute()
    base = {**os.environ, "LD_PRELOAD": library}

    def each(kind, trials=TRIALS):
        yield {**base, "FAULT_COUNTS": str(counts)}, None
        count = int(counts.read_text().split()[KINDS.index(kind)])
        assert count > 0
        yield {**base, "SHORT_WRITES": "7"}, None
        for number in sorted(random.Random(1).sample(range(count), min(count, trials))):
            yield {**base, kind: str(number + 1)}, f"{kind}={number + 1}"

    return each


def succeeded(result, fault):
    """Checks that a failure has a fault behind it, is no crash, and names its cause."""
    if result.returncode:
        assert fault and 0 < result.returncode < 128, (fault, result.stderr)
        cause = "no space left" if "WRITE" in fault else "memory"
        assert cause in result.stderr.lower(), fault
    return result.returncode == 0


def sessions():
    return {path.name: path.read_bytes() for path in Path("hotbin_data").iterdir()}


def start_again(content):
    shutil.rmtree("hotbin_data", ignore_errors=True)
    make_current(content)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "command",
    [
        "report -l",
        "report -c --format=json",
        "report -d --format=xml",
        "export --format=folded",
        "export --format=pprof",
        "export --format=callgrind",
        "export --format=firefox",
        "export --format=html",
        "script",
        "script --focus=* --hide-frames=main -e absent",
    ],
)
def test_an_output_is_right_or_untouched(faults, command, kind):
    make_current(stored("1/trace"))
    hotbin(*command.split(), "-o", "out")
    right = Path("out").read_bytes()

    # libxml2 keeps quiet about a few of its failures, which only trying them all finds.
    for env, fault in faults(kind, sys.maxsize if "xml" in command else TRIALS):
        Path("out").write_bytes(OLD)
        result = hotbin(*command.split(), "-o", "out", env=env, status=None)
        assert Path("out").read_bytes() == (right if succeeded(result, fault) else OLD), fault
        assert sorted(os.listdir()) == ["hotbin_data", "out"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("command", ["import script.txt", "merge hotbin_data other"])
def test_a_new_session_is_right_or_absent(faults, command, kind):
    old = stored("1/flat")
    make_current(old)
    make_current(stored("1/stacks"), "other")
    Path("script.txt").write_text(SCRIPT)
    hotbin(*command.split())
    right = hotbin("export", "--format=folded").stdout

    for env, fault in faults(kind):
        start_again(old)
        if succeeded(hotbin(*command.split(), env=env, status=None), fault):
            assert hotbin("export", "--format=folded").stdout == right, fault
            assert sessions()["previous"] == old
        else:
            assert sessions() == {"current": old}, fault


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [("-g",), ("--append",)], ids=["new", "append"])
def test_a_recording_harms_no_earlier_one(faults, options, kind):
    old = stored("1/appended")
    program = build("burn.c")

    for env, fault in faults(kind):
        start_again(old)
        result = record(program, 10, options=options, env=env, status=None)
        assert any(content.startswith(old) for content in sessions().values()), fault
        if succeeded(result, fault):
            profile = report(whole=False)
            assert profile.complete, fault
            # Names may be missing, but not silently.
            if not profile.samples(symbol="alpha"):
                assert fault and "memory" in result.stderr, fault
        if "--append" in options:
            assert report(whole=False).samples(symbol="parse") == 11, fault


def test_a_count_is_whole_or_refused(faults):
    require_sampling()
    for env, fault in faults("FAIL_ALLOCATION"):
        result = hotbin("count", "-b", "-e", "page-faults", "true", env=env, status=None)
        if succeeded(result, fault):
            assert re.fullmatch(r"\npage-faults,\d+,100.00\n", result.stdout), fault
