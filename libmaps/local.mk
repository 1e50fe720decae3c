# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libmaps.a
MAPS_LIBS = libmaps.a $(DW_LIBS) $(ELF_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS)

libmaps_a_SOURCES = libmaps/image.h

include libmaps/elf/local.mk
include libmaps/kernel/local.mk
