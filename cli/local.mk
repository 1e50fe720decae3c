# SPDX-License-Identifier: GPL-3.0-or-later
bin_PROGRAMS += hotbin
hotbin_SOURCES = \
	cli/main.c \
	cli/oprofile.c cli/oprofile.h \
	cli/oprofile_tools.c cli/oprofile_tools.h
hotbin_LDADD = libcollector.a $(BASE_LIBS)
AM_CPPFLAGS += -DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'

# Rebuild after configure, which may have changed BINDIR and PKGLIBEXECDIR.
$(hotbin_OBJECTS): Makefile

# OProfile's names have a directory of their own, so that an installed OProfile is left alone. The
# links are relative, so that an installation can be moved.
compat_links = $(pkglibexecdir)/compat
COMPAT_NAMES = `sed -n 's/^.TOOL.\([a-z]*\),.*/\1/p' $(srcdir)/cli/oprofile_tools.c`

all-local: compat/.stamp
compat/.stamp: cli/oprofile_tools.c
	$(AM_V_GEN)$(MKDIR_P) compat && for name in $(COMPAT_NAMES); do \
		$(LN_S) -f ../hotbin$(EXEEXT) compat/$$name || exit; \
	done && touch $@

clean-local: clean-compat
clean-compat:
	rm -rf compat

install-exec-local: install-compat
install-compat:
	$(MKDIR_P) '$(DESTDIR)$(compat_links)'
	program=`echo hotbin | sed '$(transform)'`$(EXEEXT); \
	for name in $(COMPAT_NAMES); do \
		$(LN_S) -fr '$(DESTDIR)$(bindir)'/$$program '$(DESTDIR)$(compat_links)'/$$name || exit; \
	done

uninstall-local: uninstall-compat
uninstall-compat:
	for name in $(COMPAT_NAMES); do rm -f '$(DESTDIR)$(compat_links)'/$$name; done
	test ! -d '$(DESTDIR)$(compat_links)' || \
		rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(compat_links)'

.PHONY: clean-compat install-compat uninstall-compat
