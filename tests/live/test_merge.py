# SPDX-License-Identifier: GPL-3.0-or-later
"""hotbin merge, on real recordings."""

import shutil
from pathlib import Path

import pytest
from harness import assert_refused, build, hotbin, record, report
from harness.sessions import make_current, stored
from harness.perf import imported


@pytest.fixture
def samples():
    """Records one program under two paths, into `a` and `b`."""
    program = build("burn.c")
    record(program, 30, 30, options=["-d", "a", "-g"])
    record(shutil.copy(program, "./copy"), 30, 30, options=["-d", "b", "-g"])
    return {name: report(f"--session-dir={name}") for name in "ab"}


def test_one_build_adds_up_under_two_paths(samples):
    hotbin("merge", "a", "b/current")
    merged = report(by="application,image,symbol")
    (row,) = merged.select(symbol="alpha")
    assert row["samples"] == sum(one.samples(symbol="alpha") for one in samples.values())
    for total in "samples", "lost", "stacks", "truncated_stacks":
        assert merged.totals[total] == sum(one.totals[total] for one in samples.values())
    assert len(report(by="pid,symbol").select(symbol="alpha")) == 2
    assert ";main;" in hotbin("export", "--format=folded").stdout


def test_the_output_may_be_an_input(samples):
    old = Path("a/current").read_bytes()
    hotbin("merge", "--session-dir=a", "a", "b")
    assert Path("a/previous").read_bytes() == old
    assert "both are added" in hotbin("merge", "a", "b").stderr
    assert report().samples() == samples["a"].samples() + 2 * samples["b"].samples()


def test_every_bad_input_is_named_and_nothing_changes(samples):
    old = Path("a/current").read_bytes()
    Path("flipped").write_bytes(old[:-2] + bytes([old[-2] ^ 0xFF]) + old[-1:] + old)
    Path("text").write_text("no session")
    inputs = "a", "flipped", "text", "absent", "b"

    result = hotbin("merge", "-d", "a", *inputs, status=1)
    assert_refused(result, "flipped is damaged", "text", "absent", "3 of the 5")
    assert [path.name for path in Path("a").iterdir()] == ["current"]
    assert Path("a/current").read_bytes() == old

    hotbin("merge", "--skip-bad", *inputs)
    merged = report(whole=False)
    assert not merged.complete
    assert merged.samples() == samples["a"].samples() + samples["b"].samples()
    assert "flipped could not be read" in hotbin("report").stderr


@pytest.mark.usefixtures("samples")
def test_a_recording_that_was_cut_short_stays_so():
    Path("torn").write_bytes(Path("a/current").read_bytes()[:-1])
    assert "torn is incomplete" in hotbin("merge", "torn", "b").stderr
    assert not report(whole=False).complete


def test_nothing_to_merge():
    assert_refused(hotbin("merge", status=2), "needs sessions")
    assert_refused(hotbin("merge", "--skip-bad", "absent", status=1), "no session can be read")
    assert not Path("hotbin_data").exists()


def timed_text(function, start):
    """Three samples with stacks, a loss, and a line that earns the session a note."""
    samples = "".join(
        f"app {start}/{start + n} [00{n}] {start + n}.000001: {n + 5} cycles:\n"
        f"\t1130 inner+0x4 (inlined)\n\t1130 {function}+0x4 (/x/app)\n\t1200 main+0x8 (/x/app)\n\n"
        for n in range(3)
    )
    return f"{samples}PERF_RECORD_LOST lost {start}\nnote of {function}\n"


def test_times_stacks_losses_and_notes_are_carried_over():
    imported(timed_text("early", 100), "-d", "a")
    imported(timed_text("late", 200), "-d", "b")
    hotbin("merge", "b", "a")

    def script(*arguments):
        return hotbin("script", "-F", "+pid,+cpu", *arguments).stdout

    assert script() == script("--session-dir=a") + script("--session-dir=b")
    assert script().count("inner") == 6
    assert report("--time=200-201.5", whole=False).samples() == 2
    assert report(whole=False).totals["lost"] == 300
    said = hotbin("report").stderr
    assert "note of early" in said and "note of late" in said and "only some" not in said


@pytest.mark.usefixtures("samples")
def test_samples_without_times_are_owned_up_to():
    imported(timed_text("timed", 100), "-d", "timed")
    hotbin("merge", "a", "timed")
    result = hotbin("script")
    assert result.stdout.count("cycles") == 3
    assert "left out for lack of a time" in result.stderr

    make_current(stored("1/flat"), "old")
    hotbin("merge", "old", "timed")
    result = hotbin("report")
    assert "only some of the merged sessions have samples' times" in result.stderr
