# SPDX-License-Identifier: GPL-3.0-or-later
# What the tarball and an installation hold besides the programs, and the checks of both.
doc_DATA = $(wildcard $(srcdir)/docs/*.*)
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/hotbin

# Named one by one, since a package build leaves its products in the same folder.
EXTRA_DIST += debian/changelog debian/control debian/copyright debian/docs debian/rules \
	debian/source/format
EXTRA_DIST += .ci .gitignore docs $(wildcard $(srcdir)/*.md)
# The unit tests are distributed as sources. Their folder also holds what is built from them.
EXTRA_DIST += $(filter-out %/unit,$(wildcard $(srcdir)/tests/*))

dist-hook:
	find '$(distdir)' -type d -exec chmod u+w {} +
	find '$(distdir)' \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \) \
		-prune -exec rm -rf {} +

clean-local: clean-test-programs
clean-test-programs:
	rm -rf build/programs

installcheck-local:
	@HOTBIN_BUILD='$(abs_builddir)' HOTBIN_PREFIX='$(prefix)' HOTBIN_BINDIR='$(bindir)' \
		HOTBIN_LIBEXECDIR='$(libexecdir)' HOTBIN_DATADIR='$(datadir)' \
		$(PYTHON) -B -m pytest $(srcdir)/tests/installed.py

# Has clang check the programs' sources for aarch64, with the C library's headers for that machine.
AARCH64_FILES = $(filter-out tests/%,$(TIDY_FILES))
check-aarch64: $(addprefix aarch64/,$(AARCH64_FILES))
aarch64/%: config.h $(BUILT_SOURCES)
	@clang --target=aarch64-linux-gnu -fsyntax-only -Werror -isystem /usr/aarch64-linux-gnu/include \
		$(DEFS) -I. $(AM_CPPFLAGS) $(XML_CFLAGS) $(AM_CFLAGS) $(srcdir)/$*

.PHONY: check-aarch64 clean-test-programs
