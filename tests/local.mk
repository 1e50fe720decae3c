# SPDX-License-Identifier: GPL-3.0-or-later
# Each unit test is a cmocka program, built from the C file of the same name.
UNIT_TESTS =
# Those that start threads are listed here as well, to be run under ThreadSanitizer.
THREADED_TESTS =
check_PROGRAMS += $(UNIT_TESTS)
check_LIBRARIES = libtests.a
libtests_a_SOURCES = tests/unit/fake_memory.h tests/unit/made_jvm.h tests/unit/made_python.h \
	tests/unit/support.c tests/unit/support.h
LDADD = libtests.a $(COLLECTOR_LIBS) $(REPORT_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS) \
	$(UNIT_TEST_LIBS)

include tests/unit/base/local.mk
include tests/unit/session/local.mk
include tests/unit/elf/local.mk
include tests/unit/maps/local.mk
include tests/unit/events/local.mk
include tests/unit/unwind/local.mk
include tests/unit/derive/local.mk
include tests/unit/collector/local.mk
include tests/unit/compare/local.mk
include tests/unit/report/local.mk
include tests/unit/debug/local.mk
include tests/unit/jit/local.mk
include tests/fuzz/local.mk

EXTRA_DIST += .clang-format .clang-tidy .flake8 bootstrap pyproject.toml tests/unit/test_units.py

# pytest runs everything, on two processes where it can. It takes more options from PYTEST_FLAGS:
#     make check PYTEST_FLAGS='-k append'
RUN_PYTEST = HOTBIN_BUILD='$(abs_builddir)' srcdir='$(abs_srcdir)' \
	HOTBIN_THREADED_TESTS='$(THREADED_TESTS)' $(PYTHON) -B -m pytest \
	$$($(PYTHON) -c 'import xdist' 2>/dev/null && echo --numprocesses=2) \
	$(srcdir)/tests $(PYTEST_FLAGS)

check-local: $(check_PROGRAMS)
	@HOTBIN_UNIT_TESTS='$(UNIT_TESTS)' $(RUN_PYTEST)

# 'all' runs a make of its own, so a second prerequisite would race it for the same objects.
check-threaded: all
	@$(MAKE) $(AM_MAKEFLAGS) $(THREADED_TESTS)
	@HOTBIN_UNIT_TESTS='$(THREADED_TESTS)' $(RUN_PYTEST) -m threaded

# make tidy TIDY_FILES='libbase/text.c libbase/table.c'
TIDY_FILES = $(filter %.c,$(SOURCES)) $(AGENT_TIDY_FILES)
tidy: $(addprefix tidy/,$(TIDY_FILES))
tidy/%: config.h $(BUILT_SOURCES)
	@clang-tidy --quiet $(srcdir)/$* -- $(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) \
		$(patsubst -I%,-isystem %,$(XML_CFLAGS)) -fno-caret-diagnostics \
		$(if $(filter-out libbase/error.c,$*),-include tests/analyzer.h)

.PHONY: check-threaded tidy
