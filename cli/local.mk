# SPDX-License-Identifier: GPL-3.0-or-later
bin_PROGRAMS += hotbin
hotbin_SOURCES = cli/main.c
hotbin_LDADD = $(BASE_LIBS)
AM_CPPFLAGS += -DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'

# Configuring again may change the two directories.
$(hotbin_OBJECTS): Makefile
