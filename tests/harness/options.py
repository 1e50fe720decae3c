# SPDX-License-Identifier: GPL-3.0-or-later
"""Holds the tables of options in the tests against what --help lists."""

import re

from . import hotbin


def assert_every_option_has_a_row(command, rows):
    """`rows` are command-line fragments, each of which starts with a long option."""
    listing = hotbin(command, "--help").stdout.split("Examples:")[0]
    listed = set(re.findall(r"^  (?:-., |    )(--[\w-]+)", listing, re.M))
    assert listed - {"--help", "--version"} == {re.match(r"[\w-]+", row)[0] for row in rows}
