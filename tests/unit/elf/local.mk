# SPDX-License-Identifier: GPL-3.0-or-later
libtests_a_SOURCES += tests/unit/elf/binaries.c tests/unit/elf/binaries.h

UNIT_TESTS += tests/unit/elf/debug_file.test
UNIT_TESTS += tests/unit/elf/functions.test
UNIT_TESTS += tests/unit/elf/image.test
UNIT_TESTS += tests/unit/elf/kernel.test
UNIT_TESTS += tests/unit/elf/linkers.test
THREADED_TESTS += tests/unit/elf/kernel.test
UNIT_TESTS += tests/unit/elf/block.test
UNIT_TESTS += tests/unit/elf/loader.test
THREADED_TESTS += tests/unit/elf/loader.test

# The real helper, with faults that a file can ask for.
check_PROGRAMS += tests/unit/elf/faulty-parser
tests_unit_elf_faulty_parser_SOURCES = libimage/helper/main.c tests/unit/elf/faulty_parser.c
tests_unit_elf_faulty_parser_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=names_gather
tests_unit_elf_faulty_parser_LDADD = $(hotbin_parse_LDADD)
tests/unit/elf/loader.$(OBJEXT): | tests/unit/elf/faulty-parser$(EXEEXT)
UNIT_TESTS += tests/unit/elf/labels.test
