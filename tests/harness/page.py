# SPDX-License-Identifier: GPL-3.0-or-later
"""The page of `hotbin export --format=html`, in each browser."""

import base64
import json
import re
import zlib
from pathlib import Path

import pytest

from . import hotbin, record
from .attaching import wait_until
from .chromium import chromium
from .firefox import firefox

ROW_HEIGHT = 18
PAYLOAD = re.compile(r'(?<=<script id="profile" type="application/octet-stream">)[^<]*')


def export(*arguments):
    return hotbin("export", "--format=html", *arguments).stdout


def payload(html):
    return zlib.decompress(base64.b64decode(PAYLOAD.search(html)[0]))


class Page:
    def __init__(self, tab):
        self.tab = tab
        self.template = None

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def load(self, html):
        Path("page.html").write_text(html)
        self.visit("")

    def visit(self, fragment):
        self.open("page.html", fragment)
        self.wait_for_profile()

    def wait_for_profile(self):
        wait_until(lambda: not self.text("#status").startswith("Loading"))
        self.settle()

    def show(self, html):
        self.load(html)
        assert self.text("#status") == ""

    def holding(self, profile):
        """An exported page, with a made-up profile in place of its own."""
        if not self.template:
            record("true")
            self.template = export()
        packed = base64.b64encode(zlib.compress(json.dumps(profile).encode())).decode()
        return PAYLOAD.sub(packed, self.template)

    def settle(self):
        self.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")

    def address(self):
        return self.evaluate("location.hash")

    def travel(self, action, *arguments):
        """Does something that moves in the browser's history, which takes a moment."""
        earlier = self.address()
        action(*arguments)
        wait_until(lambda: self.address() != earlier)
        self.settle()

    def place(self, depth, percent):
        canvas = self.bounds("#canvas")
        scrolled = self.each("#graph", "it.scrollTop")[0]
        y = canvas["y"] + (depth + 0.5) * ROW_HEIGHT - scrolled
        return canvas["x"] + canvas["width"] * percent / 100, y

    def tooltip(self):
        return " ".join(self.text("#tooltip").split())

    def tip(self, depth, percent):
        self.hover(*self.place(depth, percent))
        return self.tooltip()

    def pixel(self, depth, percent, down=2):
        """The colour `down` pixels below the top of a row."""
        x = f"it.width * {percent} / 100"
        y = f"{depth * ROW_HEIGHT + down} * devicePixelRatio"
        read = f"[...it.getContext('2d').getImageData({x}, {y}, 1, 1).data]"
        return tuple(self.each("#canvas", read)[0])

    def zoom(self):
        return f"{self.text('#zoom-name')} {self.text('#zoom-share')}"

    def column(self, key, part=""):
        """Each row's text by its function's whole name, even where there is no room for it."""
        cell = f"it.querySelector('[data-column={key}] {part}').textContent"
        return dict(self.each("#rows tr", f"[it.querySelector('.fitted').title, {cell}]"))

    def samples(self, key):
        return {name: int(it.replace(",", "")) for name, it in self.column(key, ".samples").items()}

    def table(self):
        """Each function's self and total samples, in the order of the rows."""
        totals = self.samples("total")
        return {name: (own, totals[name]) for name, own in self.samples("self").items()}

    def row(self, name):
        return f"#rows tr:has(.fitted[title={json.dumps(name)}])"

    def pick(self, name):
        self.click(f"{self.row(name)} .name")

    def choose(self, menu, start):
        """Sets a menu at once. The arrow keys would make a step of each option on the way."""
        find = f"[...it.options].find(option => option.text.startsWith({json.dumps(start)}))"
        self.each(menu, f"({find}.selected = true, it.dispatchEvent(new Event('change')))")
        self.each(menu, "it.focus()")

    def drag(self, start, end):
        """Across the timeline, in percent of its width."""
        axis = self.bounds("#axis")
        left, right = ((axis["x"] + axis["width"] * at / 100, axis["y"] + 8) for at in (start, end))
        self.mouse(left, "down", right, "up")

    def source(self, name):
        """Opens a function's source. Returns each line's text, number and samples on each side."""
        self.click(f"{self.row(name)} .show-source")
        assert self.each("#source-name .fitted", "it.title") == [name]
        counts = "[...it.querySelectorAll('.figure')].map(f => f.firstChild?.textContent ?? '0')"
        parts = "it.lastChild.textContent, it.querySelector('.line-number').textContent"
        lines = self.each(".source-line", f"[{parts}, ...{counts}]")
        return [(text, *(int(it.replace(",", "")) for it in rest)) for text, *rest in lines]


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as tab:
        yield Page(tab)


@pytest.fixture
def blank(browser):
    """The page reports its own errors. Chromium also tells what else it asked for or was denied."""
    browser.set_screen(1200, 800)
    yield browser
    assert browser.text("#status") == ""
    if hasattr(browser.tab, "seen"):
        requests = {sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")}
        assert {Path(url).name for url in requests} == {"page.html"}
        assert not browser.seen("Runtime.exceptionThrown")
        assert not [it for it in browser.seen("Log.entryAdded") if it["entry"]["level"] == "error"]
