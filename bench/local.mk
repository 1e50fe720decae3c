# SPDX-License-Identifier: GPL-3.0-or-later
# Naming the folder itself would have "make dist" run the target below.
EXTRA_DIST += $(wildcard $(srcdir)/bench/*)

# Built in one step, so that no object lands in a folder that is distributed whole.
bench-feed: bench/feed.c hotbin-collect$(EXEEXT)
	$(AM_V_CCLD)$(COMPILE) $(AM_LDFLAGS) $(LDFLAGS) -o $@ $(srcdir)/bench/feed.c \
		$(hotbin_collect_LDADD) $(LIBS)
bench-threads: bench/threads.c hotbin-report$(EXEEXT)
	$(AM_V_CCLD)$(COMPILE) $(AM_LDFLAGS) $(LDFLAGS) -o $@ $(srcdir)/bench/threads.c \
		$(SESSION_LIBS) $(BASE_LIBS) -lm $(LIBS)
CLEANFILES += bench-feed bench-threads

# Runs every topic, or those named: make bench BENCH='startup report'
bench: all
	@$(MAKE) $(AM_MAKEFLAGS) --silent bench-feed bench-threads \
		tests/unit/derive/against_cfi.test
	@cd $(srcdir) && $(PYTHON) -B -m bench --hotbin='$(abs_builddir)/hotbin' $(BENCH)

.PHONY: bench
