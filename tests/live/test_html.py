# SPDX-License-Identifier: GPL-3.0-or-later
"""The HTML page as a user meets it, with made-up profiles for exact answers."""

import random
from collections import Counter
from typing import NamedTuple

import pytest
from harness.chromium import chromium
from harness.page import PAYLOAD, Page

SECOND = 10**9
RUNNING, PREEMPTED, BLOCKED = 1, 2, 3


class Count(NamedTuple):
    stack: str
    samples: int
    thread: int = 0
    second: int = 0
    event: int = 0
    state: int = 0


COUNTS = [
    Count("main;parse;parse;lex", 40),
    Count("main;parse", 10, second=1),
    Count("main;emit;lex", 5, second=2),
    Count("main;emit;sys_write", 15, second=3),
    Count("work;jitted", 12, thread=1, second=2),
    Count("work;helper", 10, thread=2, second=3),
    Count("[truncated];lex", 8, thread=2, second=3),
    Count("main;emit", 7, event=1),
]
TRAITS = {
    "sys_write": {"kind": "kernel", "image": "[kernel]"},
    "jitted": {"kind": "generated", "image": "[jit]"},
    "helper": {"inlined": True},
    "[truncated]": {"kind": "truncated", "image": ""},
}


def made_up(counts, period=1000, **totals):
    functions, paths, nodes, members = {}, {}, [], []
    for stack, samples, thread, second, event, state in counts:
        node = 0
        for name in stack.split(";"):
            step = node, functions.setdefault(name, len(functions))
            if step not in paths:
                paths[step] = len(paths) + 1
                nodes += paths[step] - node, step[1]
            node = paths[step]
        members += node, event, thread, state, second, 0, samples, samples * period
    return {
        "command": "made up",
        "sessions": ["current"],
        "cpu": "",
        "started": 0,
        "inverted": False,
        "timeline": {"interval": SECOND, "start": 0},
        "totals": dict.fromkeys(("lost", "unmapped", "unnamed", "truncated", "nanoseconds"), 0)
        | dict.fromkeys(("samples", "selected", "stacks"), sum(it.samples for it in counts))
        | totals,
        "caveats": ["the first caveat", "the second"],
        "events": [
            {"name": name, "isWall": False, "isTime": False} for name in ("cycles", "faults")
        ],
        "threads": [
            {"pid": 7, "tid": 7 + i, "name": name} for i, name in enumerate(["app", "pool", "pool"])
        ],
        "functions": [
            {"name": name, "image": "app", "kind": "user"} | TRAITS.get(name, {})
            for name in functions
        ],
        "nodes": nodes,
        "counts": members,
    }


@pytest.fixture
def page(blank):
    blank.show(blank.holding(made_up(COUNTS, lost=893, truncated=8)))
    return blank


@pytest.fixture
def chromium_page():
    """For what only Chromium's protocol can do or tell."""
    with chromium() as tab:
        yield Page(tab)


def test_the_head_accounts_for_every_sample(page):
    assert page.each(".totals li") == [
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
    page.click("th[data-column=total]")
    assert list(page.table())[:3] == ["main", "lex", "parse"]
    page.click("th[data-column=name]")
    assert list(page.table()) == sorted(page.table())
    page.click("th[data-column=name]")
    assert list(page.table()) == sorted(page.table(), reverse=True)


def test_names_sort_whatever_their_case(blank):
    blank.show(blank.holding(made_up([Count("Zip;apply;Build;f10;f9", 1)])))
    blank.click("th[data-column=name]")
    assert list(blank.table()) == ["apply", "Build", "f9", "f10", "Zip"]


def test_a_click_zooms_and_the_table_follows(page):
    assert page.tip(2, 49).startswith("parse app Total 50.00% (50 samples) Self 10.00%")
    assert page.tip(3, 45) == ""
    page.click_at(*page.place(2, 51))
    assert page.zoom() == "emit 20.00% (20 samples)"
    assert page.table() == {"sys_write": (15, 15), "lex": (5, 5), "main": (0, 20), "emit": (0, 20)}
    assert page.tip(3, 74).startswith("sys_write")
    assert page.tip(3, 76).startswith("lex")

    page.click_at(*page.place(3, 76))
    page.travel(page.click, "#back")
    assert page.zoom().startswith("emit")
    page.click_at(*page.place(1, 99))
    assert page.zoom().startswith("main")
    page.click("#reset")
    assert page.zoom() == "all 100.00% (100 samples)"


def test_a_double_click_zooms_once(blank):
    """The first click scrolls the graph, which puts another function under the pointer."""
    blank.show(blank.holding(made_up([Count(";".join(f"f{i}" for i in range(1, 60)), 1)])))
    blank.click_at(*blank.place(8, 50), times=2)
    assert blank.text("#zoom-name") == "f8"


def shown(page):
    """Everything that tells one view from another."""
    controls = page.each("nav :is(input, select)", "[it.value, it.checked]")
    texts = [page.text(part) for part in ("#chips", "#matched", "#neighbours", "#rows .picked")]
    return page.zoom(), list(page.table().items()), page.tip(1, 1), controls, texts


def test_each_choice_is_one_step_and_is_kept_in_the_address(page):
    steps = [
        (page.drag, 1, 74),
        (lambda: page.click_at(*page.place(1, 1)),),
        (page.press, "/", *"ar"),
        (page.click, "#inverted"),
        (page.choose, "#thread", "app (7)"),
        (page.click, "#folds"),
        (page.click, "#show-kernel"),
        (page.pick, "parse"),
        (page.click, "#neighbours .hide"),
        (page.choose, "#event", "faults"),
    ]
    assert page.each("#back, #reset", "it.disabled") == [True, True]
    views = [shown(page)]
    for action, *arguments in steps:
        action(*arguments)
        assert shown(page) != views[-1]
        assert page.each("#back, #reset", "it.disabled") == [False, False]
        views.append(shown(page))

    page.press("Escape")
    assert (shown(page), page.address()) == (views[0], "")
    page.travel(page.click, "#back")
    page.travel(page.evaluate, "history.back()")
    link = page.address()
    page.reload()
    page.wait_for_profile()
    for view in reversed(views[1:-1]):
        assert shown(page) == view
        page.travel(page.click, "#back")
    assert shown(page) == views[0]
    assert page.each("#back", "it.disabled") == [True]

    page.visit(link)
    assert shown(page) == views[-2]


def test_an_address_that_does_not_fit_shows_the_whole_profile(page):
    whole = page.table()
    page.visit("#event=9&threads=x&state=x&time=9-x&without=x&hidden=99&focus=-1&callees=x&sort=x")
    assert (page.zoom(), page.table()) == ("all 100.00% (100 samples)", whole)


def test_a_zoom_outlasts_inverting(page):
    page.click_at(*page.place(2, 51))
    page.click("#inverted")
    assert page.zoom() == "emit 20.00% (20 samples)"
    assert page.tip(1, 76).startswith("lex app Total 5.00%")
    page.click_at(*page.place(1, 76))
    assert page.zoom() == "lex 5.00% (5 samples)"
    page.click("#inverted")
    assert page.zoom() == "emit 5.00% (5 samples)"
    page.click(".chip")
    assert page.zoom() == "emit 20.00% (20 samples)"


def test_a_zoom_outlasts_a_change_of_threads_or_frames(page):
    page.click_at(*page.place(3, 67))
    page.choose("#thread", "app (7)")
    assert page.zoom() == "lex 7.14% (5 samples)"
    page.choose("#thread", "pool (9)")
    assert page.zoom() == "lex 44.44% (8 samples)"
    page.choose("#thread", "pool (8)")
    assert page.zoom() == "all 100.00% (12 samples)"
    page.choose("#thread", "All threads")
    page.pick("emit")
    page.click("#neighbours .hide")
    assert page.zoom() == "lex 5.00% (5 samples)"
    page.click_at(*page.place(1, 1))
    page.click_at(*page.place(2, 80))
    page.click(".chip")
    assert page.zoom() == "sys_write 15.00% (15 samples)"


def test_an_inverted_zoom_keeps_its_samples_when_frames_come_back(page):
    page.visit("#invert=true&without=kernel")
    page.click_at(*page.place(1, 60))
    assert page.zoom() == "emit 15.00% (15 samples)"
    page.click("#show-kernel")
    assert (page.text("#chips"), page.table()["sys_write"]) == ("Callers of emit", (15, 15))


def test_a_function_that_leaves_the_view_has_no_false_zeroes(page):
    page.pick("helper")
    page.click("#show-inlined")
    assert "no samples in this view" in page.text("#neighbours")
    assert page.text("#matched") == "The marked function is not in this view"


def test_the_keyboard_works_at_once(page):
    page.press("ArrowDown", "ArrowDown", "ArrowRight")
    assert page.text("#tooltip strong") == "emit"
    assert page.bounds("#tooltip")["top"] >= page.bounds("#graph")["bottom"]
    page.press("Enter", "ArrowDown", "Enter")
    assert page.zoom().startswith("sys_write")
    page.travel(page.press, "Backspace")
    assert page.zoom().startswith("emit")
    page.press("Escape")
    assert page.zoom().startswith("all")


def test_the_table_is_one_tab_from_the_graph(page):
    page.press("g", "Tab", "ArrowDown", "ArrowDown", "Enter")
    assert page.text("#rows .picked .name") == "sys_write"
    page.press("Shift+Tab")
    assert page.evaluate("document.activeElement.id") == "graph"
    page.press("t", "ArrowDown", "ArrowUp", "ArrowRight", "Enter")
    assert list(page.table())[0] == "main"


@pytest.mark.parametrize(
    "query, verdict, names",
    [
        ("PARSE ", "1 matching function: on the stack in 50.00% (50 samples)", ["parse"]),
        ("/x$|rse/", "2 matching functions: on the stack in 63.00% (63 samples)", ["lex", "parse"]),
        ("(", "No function matches", []),
        ("/(/", "Not a regular expression", []),
    ],
)
def test_a_search_counts_each_sample_once(page, query, verdict, names):
    page.press("/", *query)
    assert (page.text("#matched"), list(page.table())) == (verdict, names)


def test_next_and_previous_go_round_the_matches(page):
    def after(action, *arguments):
        action(*arguments)
        return page.zoom()

    forty, five, eight = (f"lex {count}.00% ({count} samples)" for count in (40, 5, 8))
    page.press("/", *"lex")
    assert [after(page.press, "Enter") for _ in range(4)] == [forty, five, eight, forty]
    assert after(page.click, "#previous") == eight
    assert [after(page.press, key) for key in "Nnn"] == [five, eight, forty]


def test_matches_are_coloured_and_their_callers_underlined(page):
    before = page.pixel(4, 20)
    page.pick("lex")
    assert page.text("#matched") == "Marked: on the stack in 53.00% (53 samples)"
    assert page.pixel(4, 20) == page.pixel(3, 67) != before
    assert page.pixel(1, 44, down=16) != page.pixel(1, 46, down=16) == page.pixel(1, 46)


def test_inverted_stacks_start_from_the_running_function(page):
    page.click("#inverted")
    assert page.tip(1, 52).startswith("lex app Total 53.00%")
    callers = [page.tip(2, percent).split()[0] for percent in (39, 41, 49)]
    assert callers == ["parse", "[truncated]", "emit"]


def test_a_page_can_open_inverted(page):
    page.show(page.holding(made_up(COUNTS) | {"inverted": True}))
    assert page.each("#inverted", "it.checked") == [True]
    assert page.tip(1, 52).startswith("lex app Total 53.00%")


def neighbours(page, side):
    parts = "[it.querySelector('.fitted').title, +it.querySelector('.samples').textContent]"
    return dict(page.each(f"#neighbours .{side} li", parts))


def test_callers_and_callees_are_shown_together(page):
    assert neighbours(page, "callers") == {"parse": 40, "[truncated]": 8, "emit": 5}
    page.click("#neighbours .callers .name", times=2)
    assert page.text("#neighbours h2 .fitted") == "parse"
    assert neighbours(page, "callers") == {"main": 50, "parse": 40}
    assert neighbours(page, "callees") == {"parse": 40, "lex": 40}

    page.click("#neighbours .callers .link")
    assert (page.text("#chips"), page.zoom()) == ("Callers of parse", "parse 50.00% (50 samples)")
    assert page.tip(2, 99).startswith("main app Total 50.00%")
    page.click("#inverted")
    page.click_at(*page.place(2, 1))
    assert page.zoom() == "parse 40.00% (40 samples)"
    page.click(".chip")
    assert page.zoom() == "all 100.00% (100 samples)"


@pytest.mark.parametrize(
    "switch, gone, gainer, figures",
    [
        ("inlined", "helper", "work", (10, 22)),
        ("kernel", "sys_write", "emit", (15, 20)),
        ("interpreter", "jitted", "work", (12, 22)),
        ("native", "main", "[hidden]", (65, 65)),
    ],
)
def test_the_samples_of_frames_that_are_switched_off_go_to_their_callers(
    page, switch, gone, gainer, figures
):
    page.click(f"#show-{switch}")
    assert gone not in page.table() and page.table()[gainer] == figures
    assert page.zoom() == "all 100.00% (100 samples)"


def test_folding_shortens_stacks_and_changes_no_function(blank):
    rng = random.Random(1)
    stacks = [["main", *rng.choices("abc", k=rng.randrange(1, 14))] for _ in range(300)]
    counts = [Count(";".join(stack), 1) for stack in stacks]
    blank.show(blank.holding(made_up([Count("top" + ";x;y" * 20 + ";z;z;z", 700), *counts])))
    blank.click("#folds")

    own = Counter(stack[-1] for stack in stacks)
    expected = {name: (own[name], sum(name in stack for stack in stacks)) for name in "abc"}
    assert expected.items() <= blank.table().items()
    assert [blank.tip(depth, 1)[:1] for depth in range(2, 6)] == ["x", "y", "z", ""]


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


def test_the_timeline_selects_a_time_and_a_thread(page):
    assert page.each(".track-name") == ["app, process 7", "app (7)", "pool (9)", "pool (8)"]
    assert page.each(".tick") == ["0 s", "1 s", "2 s", "3 s"]
    track = page.bounds(".track:nth-child(3) canvas")
    page.hover(track["right"] - 9, track["y"] + 8)
    assert page.tooltip() == "3 s to 4 s pool (9) Total 18 samples"

    page.drag(70, 30)
    assert (page.text("#chips"), page.zoom()) == ("1 s to 3 s", "all 100.00% (27 samples)")
    assert page.samples("self").items() >= {"jitted": 12, "parse": 10, "lex": 5}.items()
    page.click(".track:nth-child(2) .track-name")
    assert page.zoom() == "all 100.00% (15 samples)"
    page.press("ArrowRight", "Shift+ArrowLeft")
    assert (page.text("#chips"), page.zoom()) == ("2 s to 3 s", "all 100.00% (5 samples)")


def track_colours(page, row, percent):
    read = f"[...it.getContext('2d').getImageData(it.width * {percent} / 100, 0, 1, 16).data]"
    (data,) = page.each(f".track:nth-child({row}) canvas", read)
    return [tuple(data[at : at + 4]) for at in range(0, len(data), 4)]


def test_the_timeline_shows_how_much_ran_and_when_the_zoom_did(page):
    def solid(row):
        columns = (track_colours(page, row, percent) for percent in (12, 37, 62, 87))
        return [sum(alpha == 255 for *_, alpha in column) for column in columns]

    assert solid(2) == [16, 4, 2, 6]
    page.click_at(*page.place(2, 51))
    assert solid(2) == [0, 0, 2, 6]


def test_a_steady_load_looks_steady_to_the_end_of_the_recording(blank):
    counts = [Count("main", samples, second=at) for at, samples in enumerate([40, 40, 10])]
    blank.show(blank.holding(made_up(counts, nanoseconds=2.25 * SECOND)))
    assert track_colours(blank, 1, 95) == track_colours(blank, 1, 5)
    blank.drag(91, 99)
    assert blank.zoom() == "all 100.00% (10 samples)"


def test_reset_brings_the_table_back_to_its_top(blank):
    blank.show(blank.holding(made_up([Count(f"main;f{i}", 90 - i) for i in range(90)])))
    blank.pick("f80")
    assert blank.each("#functions", "it.scrollTop") > [0]
    blank.click("#reset")
    assert blank.each("#functions", "it.scrollTop") == [0]


def test_kinds_of_code_look_different_on_any_screen(chromium_page):
    page = chromium_page
    page.show(page.holding(made_up(COUNTS)))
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
    blank.show(blank.holding(made_up([Count("again;" * (depth - 1) + "last", 1)])))
    assert blank.table() == {"last": (1, 1), "again": (0, 1)}
    blank.each("#graph", "it.scrollTop = it.scrollHeight")
    blank.settle()
    assert blank.tip(depth, 50).startswith("last")


def test_boxes_too_narrow_to_draw_leave_no_gap_and_can_be_found(blank):
    blank.show(blank.holding(made_up([Count(f"main;f{i}", 1) for i in range(5000)])))
    assert blank.pixel(2, 50)[3] > 0
    assert len(blank.table()) < 5000
    blank.press("/", *"f4999")
    assert blank.table() == {"f4999": (1, 1)}


def test_an_empty_profile_shows_its_totals(blank):
    blank.show(blank.holding(made_up([])))
    assert (blank.each(".totals li")[0], blank.table()) == ("0 samples", {})
    assert "-g" not in blank.text(".totals")


def test_a_damaged_or_cut_file_says_so(browser):
    html = browser.holding(made_up(COUNTS))
    browser.load(PAYLOAD.sub(lambda text: text[0][:40], html))
    assert "damaged" in browser.text("#status")
    for length in 2000, len(html) // 2, PAYLOAD.search(html).start() + 40:
        browser.load(html[:length])
        assert "is cut off" in browser.text("#status")


def test_the_policy_admits_no_other_script(browser):
    html = browser.holding(made_up(COUNTS))
    browser.show(html.replace("<body>", "<body><script>document.body.id = 'ran'</script>"))
    assert browser.evaluate("document.body.id") == ""


def made_up_waits():
    """A millisecond a sample. The pool's threads only wait."""
    counts = [
        Count("main;work", 100, state=RUNNING),
        Count("main;work", 100, state=PREEMPTED),
        Count("main;sys_write", 300, second=1, state=BLOCKED),
        Count("start;idle", 250, thread=1, state=BLOCKED),
        Count("start;idle", 240, thread=2, state=BLOCKED),
        Count("[no stack]", 10, thread=2, state=BLOCKED),
        Count("main;work", 7, event=1),
    ]
    profile = made_up(counts, period=10**6, stackless=10)
    for thread in profile["threads"][1:]:
        thread["idle"] = True
    profile["events"][0] = {"name": "wall-clock", "isWall": True, "isTime": True}
    return profile


def test_states_differ_in_colour_pattern_and_words(blank):
    blank.show(blank.holding(made_up_waits()))
    blank.choose("#thread", "All threads")
    assert blank.zoom() == "all 100.00% (1,000 samples, 1.000 s)"
    assert blank.tip(1, 5).startswith(
        "main app Total 50.00% (500 samples, 500.0 ms) running 100.0 ms (20.00%) "
        "preempted 100.0 ms (20.00%) blocked 300.0 ms (60.00%) Self"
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
    assert "10 with no stack (0.99%)" in blank.each(".totals li")

    first, second = (track_colours(blank, 2, percent) for percent in (25, 75))
    assert first[-1] in running and first[8] in preempted and second[8] in blocked


def test_menus_narrow_to_a_state_and_leave_out_idle_threads(blank):
    blank.show(blank.holding(made_up_waits()))
    assert blank.each("#thread", "it.selectedOptions[0].text") == ["All but 2 idle threads"]
    assert blank.zoom() == "all 100.00% (500 samples, 500.0 ms)"
    blank.choose("#state", "blocked – 300.0 ms")
    assert blank.zoom() == "all 100.00% (300 samples, 300.0 ms)"
    assert blank.column("self", ".time") == {"sys_write": "300.0 ms", "main": "0"}

    blank.choose("#event", "faults")
    assert blank.zoom() == "all 100.00% (7 samples)"
    assert not blank.each("#state") and not blank.each("#states")
