# SPDX-License-Identifier: GPL-3.0-or-later
libtests_a_SOURCES += tests/unit/elf/binaries.c tests/unit/elf/binaries.h

UNIT_TESTS += tests/unit/elf/debug_file.test
UNIT_TESTS += tests/unit/elf/functions.test
UNIT_TESTS += tests/unit/elf/image.test
UNIT_TESTS += tests/unit/elf/kernel.test
UNIT_TESTS += tests/unit/elf/linkers.test
THREADED_TESTS += tests/unit/elf/kernel.test
