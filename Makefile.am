# SPDX-License-Identifier: GPL-3.0-or-later
ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -include config.h -I$(srcdir) $(DEFLATE_CFLAGS) $(DW_CFLAGS) $(ELF_CFLAGS) \
	$(LZMA_CFLAGS) $(POPT_CFLAGS) $(SECCOMP_CFLAGS) $(UNIT_TEST_CFLAGS) $(XXHASH_CFLAGS) \
	$(ZSTD_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes
AM_LDFLAGS = -Wl,--as-needed

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = demo/shop.c

include libbase/local.mk
include libsession/local.mk
include libimage/local.mk
include libmaps/local.mk
include libstack/local.mk
include cli/local.mk
include collector/local.mk
include report/local.mk
include agents/local.mk
include man/local.mk
include tests/local.mk
include bench/local.mk
include packaging.mk
