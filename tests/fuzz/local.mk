# SPDX-License-Identifier: GPL-3.0-or-later
# Needs a tree that clang built with sanitizers and coverage, as '.ci/run fuzz' makes one.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
CLEANFILES += tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.c tests/fuzz/fuzzer.h \
	tests/fuzz/capture.c tests/fuzz/debug.c tests/fuzz/derive.c tests/fuzz/frequency.c \
	tests/fuzz/hotspot.c tests/fuzz/image.c tests/fuzz/import.c tests/fuzz/jit.c \
	tests/fuzz/python.c tests/fuzz/session.c tests/fuzz/text.c tests/fuzz/unwind.c
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = $(COLLECTOR_LIBS) $(REPORT_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS)

fuzz: all
	@$(MAKE) $(AM_MAKEFLAGS) tests/fuzz/fuzzer
	@HOTBIN_PARSER='$(abs_builddir)/hotbin-parse' $(RUN_PYTEST) -o python_files=campaign.py

.PHONY: fuzz
