# SPDX-License-Identifier: GPL-3.0-or-later
EXTRA_DIST += bench

# Runs every topic, or those named: make bench BENCH='startup report'
bench: all
	@cd $(srcdir) && $(PYTHON) -B -m bench --hotbin='$(abs_builddir)/hotbin' $(BENCH)

.PHONY: bench
