# SPDX-License-Identifier: GPL-3.0-or-later
"""What `hotbin export --format=html` puts into the page: times, names, source and comparisons."""

import json
import os
import random
import re
import shutil
import time
from pathlib import Path

import pytest
from harness import build, exact, hotbin, record, rename_symbols, report, run
from harness.page import export, payload
from harness.places import PROGRAMS
from harness.sides import SIDES, lost, samples, session


@pytest.mark.parametrize("options", [(), ("-g",)], ids=["flat", "stacks"])
def test_a_recording_shows_what_the_report_does(blank, options):
    record(build("burn.c"), 30, 90, options=options)
    profile = report()
    blank.show(export("--no-inline"))

    assert blank.each(".totals li")[0] == f"{profile.samples():,} samples"
    for name in "alpha", "beta":
        assert blank.samples("self")[name] == profile.samples(symbol=name)
    assert blank.each(".tick")[0] == "0 s"
    if options:
        blank.press("/", *"/^main$/")
        assert blank.table()["main"][1] >= profile.samples(symbol="beta")
    else:
        assert [blank.tip(depth, 1).split()[0] for depth in (1, 2)] == ["burn", "beta"]
        assert "-g" in blank.text(".totals")


def test_a_dragged_range_has_the_samples_that_the_report_gives_it(blank):
    phases = (samples(10 + at, f"phase{at}", "main", second=100 + at) for at in range(10))
    session("hotbin_data", *phases)
    blank.show(export())
    blank.drag(25, 60)

    start, end = re.fullmatch(r"(\S+) s to (\S+) s", blank.text("#chips")).groups()
    rows = json.loads(hotbin("report", "-l", "--format=json", f"--time=+{start}-+{end}").stdout)
    assert blank.samples("self") == {"phase5": 15, "phase4": 14, "phase3": 13, "main": 0}
    assert re.findall(r"phase\d", str(rows)) == ["phase5", "phase4", "phase3"]
    assert blank.zoom() == "all 100.00% (42 samples, 42.0 ms)"

    blank.show(export("--time=+7-"))
    assert blank.each(".tick")[0] == "7 s"
    blank.visit("#time=7.5-8.5")
    assert blank.samples("self") == {"phase8": 18, "main": 0}


def test_samples_with_no_time_are_shown_without_a_timeline(blank):
    session("timed", samples(3, "timed"))
    session("untimed", samples(5, "untimed", second=0))
    hotbin("merge", "--session-dir=hotbin_data", "timed", "untimed")
    blank.show(export())
    assert blank.samples("self") == {"untimed": 5, "timed": 3}
    assert not blank.each("#timeline")


def test_a_clock_without_periods_shows_no_time(blank):
    session("hotbin_data", samples(3, "work", period=None))
    blank.show(export())
    assert blank.zoom() == "all 100.00% (3 samples)"


def test_names_sort_without_their_return_types(blank):
    names = ["void a<int>(int)", "b(int)", "bool c<char>(char)", "d"]
    session("hotbin_data", *(samples(1 + at, name) for at, name in enumerate(names)))
    blank.show(export())
    blank.click("th[data-column=name]")
    assert list(blank.samples("self")) == names


def test_recorded_events_stay_apart(blank):
    record(build("burn.c"), 10, 10, sampling=("-e", "cpu-clock:200000", "-e", "page-faults:1"))
    faults = report(by="event").samples(event="page-faults")
    blank.show(export())
    blank.choose("#event", "page-faults")
    assert blank.zoom() == f"all 100.00% ({faults:,} samples)"


def test_no_name_becomes_markup(blank):
    names = {
        "</script><script>window.ran++</script>": None,
        "<img/src/onerror>&amp;\"']]>": None,
        "<!--\\": None,
        "esc\x1b[2J\nline": r"esc\x1b[2J\x0aline",
        "bad\udcff": r"bad\xff",
    }
    program = build("many.c", name='<i>&"x')
    rename_symbols(program, names)
    record(program, 10, "<b>\x1b\udcff", options=["-g"])
    blank.show(export("--no-inline"))

    assert {shown or name for name, shown in names.items()} <= set(blank.table())
    assert '<i>&"x' in blank.column("image").values()
    assert '<i>&"x' in blank.text(".command")
    assert r"<b>\x1b\xff" in blank.each("#thread", "it.textContent")[0]
    assert blank.evaluate("document.querySelectorAll('script, img, b').length") == 2


def test_long_names_keep_the_functions_own_name_on_any_screen(blank):
    text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    tree = f"std::_Rb_tree<{text}, std::pair<{text} const, int>, std::less<{text} > >"
    methods = ["lower_bound", "insert_unique", "erase"]
    session(
        "hotbin_data", *(samples(9 - at, f"{tree}::{it}", "main") for at, it in enumerate(methods))
    )
    blank.show(export())

    for width in 1200, 640, 500:
        blank.set_screen(width, 800)
        blank.settle()
        names = blank.each("#rows .fitted", "it.scrollWidth <= it.clientWidth && it.innerText")
        assert [name.rpartition("::")[2] for name in names[:3]] == methods
        assert blank.bounds("#rows .name")["width"] > min(width / 2, 250)
        assert blank.each("html", "it.scrollWidth <= it.clientWidth") == [True]
    assert (
        blank.tip(2, 1).startswith("std::_Rb_tree<") and "::lower_bound " in blank.tooltip()[:101]
    )


def test_a_name_is_found_as_it_is_shown(blank):
    name = "std::map<int, std::vector<int> >::at(int const&)"
    session("hotbin_data", samples(5, name, "main"))
    blank.show(export())
    blank.press("/", *"map<...>::at")
    assert list(blank.table()) == [name]


def test_the_source_tells_of_samples_from_hidden_frames(blank):
    build_hot()
    record("./hot", options=["-g"])
    blank.show(export())
    blank.click("#show-inlined")
    moved = blank.samples("self")["heavy"]
    blank.pick("heavy")
    blank.click("#neighbours .hide")
    blank.source("light")
    assert blank.text(".source-note").startswith(f"Not shown: {moved} samples")


def build_hot(rounds=300000):
    text = (PROGRAMS / "annotated.c").read_text().replace("300000", str(rounds))
    Path("hot.c").write_text(text.replace("/* CALL */", f"/* CALL {'-' * 300} */"))
    run("gcc", "-O2", "-g", "hot.c", "-o", "hot")


def test_the_hottest_functions_show_their_source(blank):
    build_hot()
    record("./hot", options=["--trace"])
    own = report().samples(symbol="heavy")
    blank.show(export())
    assert sum(count for *_, count in blank.source("heavy")) == own
    assert blank.text(".hottest code").startswith("\tstir(300000); /* CALL")
    assert blank.text(".source-path") == os.path.abspath("hot.c")
    assert blank.bounds(".hottest .figure")["width"] < 250 < blank.bounds(".hottest")["width"] / 5

    blank.press("Escape")
    assert not blank.text("#source")
    ((text, number, count),) = (line for line in blank.source("stir") if "STIR" in line[0])
    assert count > 0 and number == 10 and "<b>&amp;</b>" in text
    blank.click("#source-close")

    assert "hotbin report -l" in blank.text("#inlined-note")
    blank.click("#show-inlined")
    assert blank.samples("self")["heavy"] == own and not blank.text("#inlined-note")
    blank.drag(20, 60)
    assert 0 < sum(count for *_, count in blank.source("heavy")) == blank.samples("self")["heavy"]
    assert blank.samples("self")["heavy"] < own and not blank.text(".source-note")

    os.utime("hot.c", (time.time() + 5,) * 2)
    blank.show(export())
    blank.source("heavy")
    assert "is newer than the code that ran" in blank.text(".source-path")

    for option in "--no-inline", "--no-source":
        blank.show(export(option))
        assert not blank.each(".show-source")


def test_source_can_be_kept_out_or_come_from_an_archive():
    shutil.copy(PROGRAMS / "annotated.c", "hot.c")
    run("gcc", "-O2", "-g", "hot.c", "-o", "hot")
    record("./hot")
    for sides in (), ("{}", "{}"):
        assert b"STIR" in payload(export(*sides))
        without = payload(export("--no-source", *sides))
        assert b"STIR" not in without and b'"stir"' in without

    hotbin("archive", "--with-sources", "-o", "packed")
    os.remove("hot.c")
    assert b"STIR" not in payload(export()) and b"STIR" in payload(export("archive:packed"))


def test_a_comparison_shows_each_sides_lines_or_says_why_not(blank):
    build_hot()
    for name in "old", "new":
        record("./hot", options=["-d", name])
    counts = [report(f"--session-dir={name}").samples(symbol="heavy") for name in ("old", "new")]
    blank.show(export(*SIDES))
    lines = blank.source("heavy")
    assert blank.each(".source-sides strong") == ["before", "after"]
    assert [sum(line[side] for line in lines) for side in (2, 3)] == counts

    build_hot(rounds=400000)
    record("./hot", options=["-d", "new"])
    blank.show(export(*SIDES))
    lines = blank.source("heavy")
    assert sum(line[2] for line in lines) == report("--session-dir=new").samples(symbol="heavy")
    assert re.match("No counts before: .* was rebuilt", blank.text(".source-note"))


def test_an_edited_source_is_listed_once_for_each_side(blank):
    build_hot()
    record("./hot")
    hotbin("archive", "--with-sources", "-o", "old")
    Path("hot.c").write_text("\n\n" + Path("hot.c").read_text())
    run("gcc", "-O2", "-g", "hot.c", "-o", "hot")
    record("./hot")
    blank.show(export("{", "archive:old", "}", "{", "}"))

    hot = [(text[:5], number) for text, number, count in blank.source("heavy") if count > 20]
    assert blank.each(".source-sides") == ["before", "after"]
    assert hot == [("\tstir", 15), ("\tstir", 17)]


def test_a_helper_that_grew_under_many_callers_is_seen_first(blank):
    for name, each in ("old", 11), ("new", 20):
        calls = [samples(each, "helper", f"caller{at}", "main") for at in range(60)]
        session(name, *calls, samples(3000, "steady", "main"))
    blank.show(export(*SIDES))

    assert blank.each("#changed > *") == [
        "1 function changed beyond noise:",
        "helper +81.8% (+540.0 ms)",
        "Total cost +14.8% (noise)",
    ]
    assert list(blank.column("mark").items())[:2] == [("helper", "grew"), ("main", "noise")]
    assert (blank.samples("before")["helper"], blank.samples("after")["helper"]) == (660, 1200)
    runs = [" ".join(run.split()) for run in blank.each(".run")]
    assert re.match("before .* old: current .* 3,660 samples", runs[0])
    assert re.match("after .* new: current .* 4,200 samples", runs[1])

    (red, _, blue, _), (grey_red, _, grey_blue, _) = blank.pixel(3, 71.6), blank.pixel(2, 30)
    assert red > blue + 20 and grey_red <= grey_blue
    assert "within noise Change in all stacks +81.8%, grew" in blank.tip(3, 71.6)


@pytest.mark.parametrize(
    "seed, gap", [(1, ""), (2, lost(60)), (3, samples(150, "cut"))], ids=["whole", "lost", "cut"]
)
def test_the_marks_are_the_reports(blank, seed, gap):
    """Many rows lie near the threshold, on a machine that has drifted."""
    rng = random.Random(seed)
    sizes = [rng.randrange(40, 300) for _ in range(40)]
    factors = [1.15 * rng.choice([1, 1, rng.uniform(0.3, 2.2)]) for _ in sizes]
    for name, scales, extra in ("old", [1] * len(sizes), ""), ("new", factors, gap):
        counts = (round(size * scale) for size, scale in zip(sizes, scales))
        stacks = (samples(it, f"f{at}", f"g{at % 9}", "main") for at, it in enumerate(counts))
        session(name, *stacks, extra)
    blank.show(export(*SIDES))

    for view in "-l", "--inclusive":
        rows = json.loads(hotbin("report", view, "--format=json", *SIDES).stdout)["rows"]
        marks = {row["symbol"] or "[truncated]": row["verdict"] for row in rows}
        shown = blank.column("mark")
        assert {name: shown[name] for name in marks} == marks and len(set(marks.values())) > 1
        blank.click("#inclusive")


def test_the_graph_is_red_for_growth_and_blue_for_savings(blank):
    program = exact.build("burn.c")
    exact.record(program, 100, 400)
    exact.record(program, 400, 100)
    sides = "--no-inline", "{", "session:previous", "}", "{", "}"
    blank.show(export(*sides))

    red, _, blue, _ = blank.pixel(2, 30)
    assert red > blue + 80 and re.search(r"^alpha .* Change \+\S+%, grew", blank.tip(2, 30))
    red, _, blue, _ = blank.pixel(2, 87)
    assert blue > red + 80 and re.search(r"^beta .* Change -\S+%, shrank", blank.tip(2, 87))
    assert "costs more" in blank.text("footer")

    blank.show(export("--drift=500", *sides))
    assert re.search(r"^alpha .*%, within noise", blank.tip(2, 30))
    assert blank.text("#changed strong") == "No function changed beyond noise."


@pytest.mark.parametrize("name, growth", [("gone", "gone"), ("fresh", "new")])
def test_a_selection_may_match_on_one_side(blank, name, growth):
    session("old", samples(100, "gone", "main"))
    session("new", samples(100, "fresh", "main"))
    blank.show(export("-i", name, *SIDES))
    assert blank.column("change", ".growth")[name] == growth
    assert blank.each("#neighbours .callers :is(.growth, .fitted)") == [growth, "main"]
    assert blank.tip(2, 50).startswith(name)
