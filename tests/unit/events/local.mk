# SPDX-License-Identifier: GPL-3.0-or-later
EXTRA_DIST += tests/unit/events/machine.h
UNIT_TESTS += tests/unit/events/parse.test
UNIT_TESTS += tests/unit/events/adapt.test
UNIT_TESTS += tests/unit/events/kernel.test
