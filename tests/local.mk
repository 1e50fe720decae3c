# SPDX-License-Identifier: GPL-3.0-or-later
# Each unit test is a cmocka program, built from the C file of the same name.
UNIT_TESTS =
check_PROGRAMS += $(UNIT_TESTS)
check_LIBRARIES = libtests.a
libtests_a_SOURCES = tests/unit/support.c tests/unit/support.h
LDADD = libtests.a $(COLLECTOR_LIBS) $(REPORT_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS) \
	-lcmocka

include tests/unit/base/local.mk
include tests/unit/session/local.mk
include tests/unit/elf/local.mk
include tests/unit/maps/local.mk
include tests/unit/events/local.mk
include tests/unit/collector/local.mk
include tests/unit/report/local.mk
