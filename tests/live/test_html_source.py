# SPDX-License-Identifier: GPL-3.0-or-later
"""The annotated source in the page of `hotbin export --format=html`."""

import base64
import os
import re
import shutil
import time
import zlib

from harness import hotbin, record, report, run
from harness.browser import chromium
from harness.places import PROGRAMS
from harness.processes import TIMEOUT


def open_export(tab, *options):
    hotbin("export", "--format=html", "-o", "page.html", *options)
    tab.open("page.html")
    deadline = time.monotonic() + TIMEOUT
    while tab.text("#status"):
        assert time.monotonic() < deadline, tab.text("#status")


def show_source(tab, name):
    """The samples, share, number and text of each line."""
    tab.click(f'.name[title="{name}"] + .show-source')
    assert tab.text("#source-name") == name
    return tab.each(".source-line", "[...it.children].map(cell => cell.textContent)")


def test_the_hottest_functions_show_their_source():
    shutil.copy(PROGRAMS / "annotated.c", "hot.c")
    run("gcc", "-O2", "-g", "hot.c", "-o", "hot")
    record("./hot")
    with chromium() as tab:
        tab.set_screen(1280, 800)
        open_export(tab)
        lines = show_source(tab, "heavy")
        assert sum(int(line[0] or 0) for line in lines) == report().samples(symbol="heavy")
        assert tab.text(".hottest code") == "\tstir(300000); /* CALL */"
        assert tab.text(".source-path") == os.path.abspath("hot.c")

        tab.press("Escape")
        assert not tab.text("#source")
        (stir,) = (line for line in show_source(tab, "stir") if "STIR" in line[3])
        assert int(stir[0]) > 0 and stir[2] == "10" and "<b>&amp;</b>" in stir[3]
        tab.click("#source-close")
        assert not tab.text("#source")
        assert not tab.seen("Runtime.exceptionThrown", "Log.entryAdded")

        os.utime("hot.c", (time.time() + 5,) * 2)
        open_export(tab)
        show_source(tab, "heavy")
        assert "is newer than the code that ran" in tab.text(".source-path")

        for option in "--no-inline", "--no-source":
            open_export(tab, option)
            assert not tab.each(".show-source")


def payload(*arguments):
    page = hotbin("export", "--format=html", *arguments).stdout
    return zlib.decompress(base64.b64decode(re.search(r'octet-stream">([^<]*)', page)[1]))


def test_source_can_be_kept_out_or_come_from_an_archive():
    shutil.copy(PROGRAMS / "annotated.c", "hot.c")
    run("gcc", "-O2", "-g", "hot.c", "-o", "hot")
    record("./hot")
    for sides in (), ("{}", "{}"):
        assert b"STIR" in payload(*sides)
        without = payload("--no-source", *sides)
        assert b"STIR" not in without and b'"stir"' in without

    hotbin("archive", "--with-sources", "-o", "packed")
    os.remove("hot.c")
    assert b"STIR" not in payload() and b"STIR" in payload("archive:packed")
