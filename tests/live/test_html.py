# SPDX-License-Identifier: GPL-3.0-or-later
"""The page of `hotbin export --format=html`, as a user meets it in a browser.

Real recordings check the exporter. Made-up profiles, put into an exported page, give exact answers.
"""

import base64
import json
import re
import time
import zlib
from pathlib import Path

import pytest
from harness import build, hotbin, record, rename_symbols, report
from harness.browser import chromium
from harness.processes import TIMEOUT

ROW_HEIGHT = 18
PAYLOAD = re.compile(r'(?<=<script id="profile" type="application/octet-stream">)[^<]*')

# Each is a stack, its samples, its thread and its event.
STACKS = [
    ("main;parse;parse;lex", 40, 0, 0),
    ("main;parse", 10, 0, 0),
    ("main;emit;lex", 5, 0, 0),
    ("main;emit;sys_write", 15, 0, 0),
    ("work;jitted", 12, 1, 0),
    ("work;helper", 10, 2, 0),
    ("[truncated];lex", 8, 2, 0),
    ("main;emit", 7, 0, 1),
]
TRAITS = {
    "sys_write": {"kind": "kernel", "image": "[kernel]"},
    "jitted": {"kind": "generated", "image": "[jit]"},
    "helper": {"inlined": True},
    "[truncated]": {"kind": "truncated", "image": ""},
}


def made_up(stacks, **totals):
    functions, paths, nodes, counts = {}, {}, [], []
    for stack, samples, thread, event in stacks:
        node = 0
        for name in stack.split(";"):
            step = node, functions.setdefault(name, len(functions))
            if step not in paths:
                paths[step] = len(paths) + 1
                nodes += paths[step] - node, step[1]
            node = paths[step]
        counts += node, event, thread, samples, samples * 1000
    return {
        "command": "made up",
        "cpu": "",
        "started": 0,
        "totals": dict.fromkeys(("lost", "unmapped", "unnamed", "truncated", "nanoseconds"), 0)
        | dict.fromkeys(("samples", "selected", "stacks"), sum(counts[3::5]))
        | totals,
        "caveats": ["the first caveat", "the second"],
        "events": ["cycles", "faults"],
        "threads": [
            {"pid": 7, "tid": 7 + i, "name": name} for i, name in enumerate(["app", "pool", "pool"])
        ],
        "functions": [
            {"name": name, "image": "app", "kind": "user"} | TRAITS.get(name, {})
            for name in functions
        ],
        "nodes": nodes,
        "counts": counts,
    }


def export(*arguments):
    return hotbin("export", "--format=html", *arguments).stdout


class Page:
    def __init__(self, tab):
        self.tab = tab
        self.template = None

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def load(self, html):
        Path("page.html").write_text(html)
        self.open("page.html")
        deadline = time.monotonic() + TIMEOUT
        while self.text("#status").startswith("Loading") and time.monotonic() < deadline:
            self.settle()

    def show(self, html):
        self.load(html)
        assert self.text("#status") == ""

    def holding(self, profile):
        if not self.template:
            record("true")
            self.template = export()
        packed = base64.b64encode(zlib.compress(json.dumps(profile).encode())).decode()
        return PAYLOAD.sub(packed, self.template)

    def settle(self):
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def place(self, depth, percent):
        canvas = self.bounds("#canvas")
        scrolled = self.each("#graph", "it.scrollTop")[0]
        y = canvas["y"] + (depth + 0.5) * ROW_HEIGHT - scrolled
        return canvas["x"] + canvas["width"] * percent / 100, y

    def tip(self, depth, percent):
        self.hover(*self.place(depth, percent))
        return " ".join(self.text("#tooltip").split())

    def pixel(self, depth, percent, down=2):
        """The colour `down` pixels below the top of a row."""
        x = f"it.width * {percent} / 100"
        y = f"{depth * ROW_HEIGHT + down} * devicePixelRatio"
        read = f"[...it.getContext('2d').getImageData({x}, {y}, 1, 1).data]"
        return tuple(self.each("#canvas", read)[0])

    def zoom(self):
        return f"{self.text('#zoom-name')} {self.text('#zoom-share')}"

    def table(self):
        """Each function's self and total samples, in the order of the rows."""
        cells = "[it.cells[2], it.cells[0].firstChild, it.cells[1].firstChild]"
        rows = self.each("#rows tr", f"{cells}.map(cell => cell.textContent)")
        return {name: tuple(int(n.replace(",", "")) for n in counts) for name, *counts in rows}

    def row(self, name):
        return f"#rows tr:nth-child({list(self.table()).index(name) + 1})"

    def choose(self, menu, start):
        self.evaluate(f"document.querySelector('{menu}').focus()")
        labels = self.evaluate("[...document.activeElement.options].map(it => it.text)")
        self.press(*["ArrowDown"] * [label.startswith(start) for label in labels].index(True))


@pytest.fixture(scope="module")
def browser():
    with chromium() as tab:
        yield Page(tab)


@pytest.fixture
def blank(browser):
    """The page may ask for nothing but itself, and may cause no error or breach of its policy."""
    browser.set_screen(1000, 700)
    yield browser
    requests = [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")]
    assert [Path(url).name for url in requests] == ["page.html"]
    assert not browser.seen("Runtime.exceptionThrown")
    assert not [log for log in browser.seen("Log.entryAdded") if log["entry"]["level"] == "error"]


@pytest.fixture
def page(blank):
    blank.show(blank.holding(made_up(STACKS, lost=893, truncated=8)))
    return blank


def test_the_head_accounts_for_every_sample(page):
    assert page.each("#totals li") == [
        "107 samples",
        "893 lost (89.30%)",
        "0 unmapped",
        "0 unnamed",
        "8 truncated (7.48%)",
    ]
    page.click("#caveat-count")
    assert page.each("#caveat-list li") == ["the first caveat", "the second"]


def test_the_table_counts_recursion_once_and_sorts(page):
    assert list(page.table().items())[:2] == [("lex", (53, 53)), ("sys_write", (15, 15))]
    assert page.table()["parse"] == (10, 50)
    page.click("[data-column=total]")
    assert list(page.table())[:3] == ["main", "lex", "parse"]
    page.click("[data-column=name]")
    assert list(page.table()) == sorted(page.table())
    page.click("[data-column=name]")
    assert list(page.table()) == sorted(page.table(), reverse=True)


def test_a_click_zooms_and_there_are_ways_back(page):
    assert page.tip(2, 49).startswith("parse app Total 50.00% (50 samples) Self 10.00%")
    assert page.tip(3, 45) == ""
    page.click_at(*page.place(2, 51))
    assert page.zoom() == "emit 20.00% (20 samples)"
    assert page.text(".picked .name") == "emit"
    assert page.tip(3, 74).startswith("sys_write")
    assert page.tip(3, 76).startswith("lex")

    page.click_at(*page.place(3, 76))
    page.click("#back")
    assert page.zoom().startswith("emit")
    page.click_at(*page.place(1, 99))
    assert page.zoom().startswith("main")
    page.click("#reset")
    assert page.zoom() == "all 100.00% (100 samples)"


def test_the_keyboard_moves_and_zooms(page):
    page.press("/", "Enter", "ArrowDown", "ArrowDown", "ArrowRight")
    assert page.text("#tooltip strong") == "emit"
    page.press("Enter", "ArrowDown", "Enter")
    assert page.zoom().startswith("sys_write")
    page.press("Backspace")
    assert page.zoom().startswith("emit")
    page.press("Escape")
    assert page.zoom().startswith("all")


@pytest.mark.parametrize(
    "query, verdict, names",
    [
        ("PARSE", "Matched 50.00% (50 samples)", ["parse"]),
        ("/^(lex|parse)$/", "Matched 63.00% (63 samples)", ["lex", "parse"]),
        ("(", "Matched 0.00% (0 samples)", []),
        ("/(/", "Not a regular expression", []),
    ],
)
def test_a_search_counts_each_sample_once(page, query, verdict, names):
    page.press("/", *query)
    assert (page.text("#matched"), list(page.table())) == (verdict, names)


def test_matches_are_coloured_and_their_callers_underlined(page):
    before = page.pixel(4, 20)
    page.click(page.row("lex"))
    assert page.text("#matched") == "Matched 53.00% (53 samples)"
    assert page.pixel(4, 20) == page.pixel(3, 67) != before
    assert page.pixel(1, 44, down=16) != page.pixel(1, 46, down=16) == page.pixel(1, 46)


def test_inverted_stacks_start_from_the_running_function(page):
    page.click("#inverted")
    assert page.tip(1, 52).startswith("lex app Total 53.00%")
    callers = [page.tip(2, percent).split()[0] for percent in (39, 41, 49)]
    assert callers == ["parse", "[truncated]", "emit"]


def test_the_table_leads_to_callers_and_callees(page):
    page.click(page.row("parse") + " .callers")
    assert page.text("#focus") == "Callers of parse"
    assert page.tip(2, 99).startswith("main app Total 50.00%")
    page.click(page.row("emit") + " .callees")
    assert page.zoom() == "emit 20.00% (20 samples)"
    assert page.tip(2, 1).startswith("sys_write")
    page.click("#back")
    assert (page.text("#focus"), page.zoom()) == ("", "all 100.00% (100 samples)")


@pytest.mark.parametrize(
    "menu, choice, samples, hottest",
    [
        ("#thread", "pool (9)", 18, "helper"),
        ("#thread", "all named pool", 30, "jitted"),
        ("#event", "faults", 7, "emit"),
    ],
)
def test_menus_select_threads_and_events(page, menu, choice, samples, hottest):
    page.choose(menu, choice)
    assert page.zoom() == f"all 100.00% ({samples} samples)"
    assert list(page.table())[0] == hottest


def test_kinds_of_code_look_different_on_any_screen(page):
    notes = {(3, 60): "kernel", (2, 80): "generated", (2, 90): "inlined", (1, 99): "missing"}
    colours = set()
    for width, scale, scheme in (1000, 1, "light"), (700, 2, "dark"):
        page.set_screen(width, 700, scale, scheme)
        page.settle()
        assert page.each("#canvas", "it.width / it.clientWidth") == [scale]
        colours |= {page.pixel(*place) for place in [*notes, (1, 50)]}
        assert all(note in page.tip(*place) for place, note in notes.items())
    assert len(colours) == 10


def test_a_very_deep_stack_can_be_scrolled_to_its_end(blank):
    depth = 30_000
    blank.show(blank.holding(made_up([("again;" * (depth - 1) + "last", 1, 0, 0)])))
    assert blank.table() == {"last": (1, 1), "again": (0, 1)}
    blank.each("#graph", "it.scrollTop = it.scrollHeight")
    assert blank.tip(depth, 50).startswith("last")


def test_boxes_too_narrow_to_draw_leave_no_gap_and_can_be_found(blank):
    blank.show(blank.holding(made_up([(f"main;f{i}", 1, 0, 0) for i in range(5000)])))
    assert blank.pixel(2, 50)[3] > 0
    assert len(blank.table()) < 5000
    blank.press("/", *"f4999")
    assert blank.table() == {"f4999": (1, 1)}


def test_an_empty_profile_shows_its_totals(blank):
    blank.show(blank.holding(made_up([])))
    assert (blank.each("#totals li")[0], blank.table()) == ("0 samples", {})


def test_a_damaged_file_says_so(browser):
    browser.load(PAYLOAD.sub(lambda text: text[0][:40], browser.holding(made_up(STACKS))))
    assert "damaged" in browser.text("#status")


@pytest.mark.parametrize("options", [(), ("-g",)], ids=["flat", "stacks"])
def test_a_recording_shows_what_the_report_does(blank, options):
    record(build("burn.c"), 30, 90, options=options)
    profile = report()
    blank.show(export("--no-inline"))

    assert blank.each("#totals li")[0] == f"{profile.samples():,} samples"
    for name in "alpha", "beta":
        assert blank.table()[name][0] == profile.samples(symbol=name)
    if options:
        blank.press("/", *"/^main$/")
        assert blank.table()["main"][1] >= profile.samples(symbol="beta")
    else:
        assert [blank.tip(depth, 1).split()[0] for depth in (1, 2)] == ["burn", "beta"]
        assert "-g" in blank.text("#totals")


def test_recorded_events_stay_apart(blank):
    record(build("burn.c"), 10, 10, sampling=("-e", "cpu-clock:200000", "-e", "page-faults:1"))
    faults = report(by="event").samples(event="page-faults")
    blank.show(export())
    blank.choose("#event", "page-faults")
    assert blank.zoom() == f"all 100.00% ({faults:,} samples)"


def test_the_policy_admits_no_other_script(browser):
    html = browser.holding(made_up(STACKS))
    browser.show(html.replace("<body>", "<body><script>window.ran = true</script>"))
    assert browser.evaluate("window.ran") is None
    assert "Content Security Policy" in str(browser.seen("Log.entryAdded"))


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
    assert '<i>&"x' in blank.each("#rows td")
    assert '<i>&"x' in blank.text("#command")
    assert r"<b>\x1b\xff" in blank.each("#thread", "it.textContent")[0]
    assert blank.evaluate("document.querySelectorAll('script, img, b').length") == 2


def made_up_waits():
    """A millisecond a sample. The pool's threads only wait."""
    rows = [
        (("main;work", 100, 0, 0), 1),
        (("main;work", 100, 0, 0), 2),
        (("main;sys_write", 300, 0, 0), 3),
        (("start;idle", 250, 1, 0), 3),
        (("start;idle", 240, 2, 0), 3),
        (("[no stack]", 10, 2, 0), 3),
        (("main;work", 7, 0, 1), 0),
    ]
    profile = made_up([stack for stack, _ in rows], stackless=10)
    profile["counts"][4::5] = [samples * 10**6 for samples in profile["counts"][3::5]]
    for thread in profile["threads"][1:]:
        thread["idle"] = True
    states = [state for _, state in rows]
    return profile | {"events": ["wall-clock", "faults"], "wallEvents": [0], "states": states}


def test_states_differ_in_colour_pattern_and_words(blank):
    blank.show(blank.holding(made_up_waits()))
    blank.evaluate("document.querySelector('#thread').focus()")
    blank.press("ArrowUp")
    assert blank.zoom() == "all 100.00% (1.000 s)"
    assert blank.tip(1, 5).startswith(
        "main app Total 50.00% (500.0 ms) running 100.0 ms (20.00% of the box) "
        "preempted 100.0 ms (20.00% of the box) blocked 300.0 ms (60.00% of the box) Self"
    )
    running, preempted, blocked = (
        {blank.pixel(1, start + across / 10, down) for across in range(6) for down in range(3, 9)}
        for start in (7, 15, 40)
    )
    assert (len(running), len(preempted), len(blocked)) == (1, 2, 2)
    assert len(running | preempted | blocked) == 5
    assert [key.split(":")[0] for key in blank.each("footer li")[:3]] == [
        "running",
        "preempted",
        "blocked",
    ]
    assert "10 with no stack (0.99%)" in blank.each("#totals li")


def test_menus_narrow_to_a_state_and_leave_out_idle_threads(blank):
    blank.show(blank.holding(made_up_waits()))
    assert blank.each("#thread", "it.selectedOptions[0].text") == ["All but 2 idle threads"]
    assert blank.zoom() == "all 100.00% (500.0 ms)"
    blank.choose("#state", "blocked – 300.0 ms")
    assert blank.zoom() == "all 100.00% (300.0 ms)"
    assert blank.each("#rows .name") == ["sys_write", "main"]
    assert blank.each("#rows td:first-child .muted") == ["300.0 ms", "0"]

    blank.choose("#event", "faults")
    assert blank.zoom() == "all 100.00% (7 samples)"
    assert not blank.each("#state") and not blank.each("#states")
