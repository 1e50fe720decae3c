# SPDX-License-Identifier: GPL-3.0-or-later
EXTRA_DIST += tests/unit/session/made_up.h
UNIT_TESTS += tests/unit/session/round_trip.test
UNIT_TESTS += tests/unit/session/format.test
UNIT_TESTS += tests/unit/session/directory.test
UNIT_TESTS += tests/unit/session/growing.test
UNIT_TESTS += tests/unit/session/versions.test
