# SPDX-License-Identifier: GPL-3.0-or-later
libtests_a_SOURCES += tests/unit/debug/specimen.c tests/unit/debug/specimen.h

UNIT_TESTS += tests/unit/debug/compilers.test
UNIT_TESTS += tests/unit/debug/lines.test
UNIT_TESTS += tests/unit/debug/libc.test
UNIT_TESTS += tests/unit/debug/modules.test
UNIT_TESTS += tests/unit/debug/packages.test
THREADED_TESTS += tests/unit/debug/libc.test
