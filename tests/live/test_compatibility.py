# SPDX-License-Identifier: GPL-3.0-or-later
"""Sessions that earlier versions wrote still give the reports that they gave then."""

import json

import pytest
from harness import exact, hotbin, report
from harness.sessions import SESSIONS, make_current, stored

NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in SESSIONS.glob("*/*.session"))

ARCHIVES = sorted(f"{path.parent.name}/{path.stem}" for path in SESSIONS.glob("*/*.archive"))


def known_part(actual, expected):
    """`actual` without the fields that `expected` lacks."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: known_part(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(known_part, actual, expected))
    return actual


def test_only_added_fields_are_forgiven():
    expected = {"rows": [{"samples": 1}]}
    assert known_part({"rows": [{"samples": 1, "new": 2}], "new": 3}, expected) == expected
    for rows in [{"samples": 2}], [{}], [], [{"samples": 1}] * 2:
        assert known_part({"rows": rows}, expected) != expected


def assert_old_reports(name, *specification):
    for case in json.loads((SESSIONS / f"{name}.json").read_text()):
        printed = hotbin(*case["command"].split(), *specification).stdout
        if "json" in case:
            assert known_part(json.loads(printed), case["json"]) == case["json"]
        else:
            assert printed.splitlines() == case["lines"]


def rows(*specification):
    return report(*specification, by="event,image,symbol", whole=False).rows


@pytest.mark.parametrize("name", NAMES)
def test_an_old_session_gives_its_old_reports(name):
    make_current(stored(name))
    assert_old_reports(name)


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_old_archive_gives_its_old_reports(name):
    assert_old_reports(name, f"archive:{SESSIONS / name}.archive")


@pytest.mark.parametrize("name", NAMES)
def test_an_old_session_keeps_its_figures_when_it_is_appended_to(name):
    make_current(stored(name))
    before = rows()
    program = exact.build("burn.c")
    exact.record(program, 30, options=["--append"])
    after = rows()
    assert [row for row in before if row not in after] == []
    report(whole=False).assert_faults(30, image=program, symbol="alpha")


@pytest.mark.parametrize("name", NAMES)
def test_an_old_session_compares_as_equal_to_its_rewritten_copy(name):
    old = SESSIONS / f"{name}.session"
    hotbin("merge", old)
    assert rows() == rows(f"session:{old}")
    event = rows()[0]["event"]
    sides = f"event:{event}", "{", f"session:{old}", "}", "{", "}"
    compared = json.loads(hotbin("report", "-l", "--format=json", *sides).stdout)
    assert compared["total"]["before_samples"] == report(by="event", whole=False).samples(
        event=event
    )
    assert {row["cost_change"] for row in compared["rows"]} == {0}


def test_old_sessions_can_be_merged():
    hotbin("merge", SESSIONS / "1/flat.session", SESSIONS / "1/appended.session")
    assert report(whole=False).samples(symbol="parse") == 60 + 11
