# SPDX-License-Identifier: GPL-3.0-or-later
"""Sessions that earlier versions wrote still give the reports that they gave then."""

import json

import pytest
from harness import hotbin, report
from harness.sessions import SESSIONS, make_current, stored

NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in SESSIONS.glob("*/*.session"))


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


@pytest.mark.parametrize("name", NAMES)
def test_an_old_session_gives_its_old_reports(name):
    make_current(stored(name))
    for case in json.loads((SESSIONS / f"{name}.json").read_text()):
        printed = hotbin(*case["command"].split()).stdout
        if "json" in case:
            assert known_part(json.loads(printed), case["json"]) == case["json"]
        else:
            assert printed.splitlines() == case["lines"]


def test_old_sessions_can_be_merged():
    hotbin("merge", SESSIONS / "1/flat.session", SESSIONS / "1/appended.session")
    assert report(whole=False).samples(symbol="parse") == 60 + 11
