# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libmaps.a
MAPS_LIBS = libmaps.a $(DW_LIBS) $(ELF_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS)

libmaps_a_SOURCES = \
	libmaps/address_space.c libmaps/address_space.h \
	libmaps/cgroups.c libmaps/cgroups.h \
	libmaps/descriptors.h \
	libmaps/image.h \
	libmaps/image_cache.c libmaps/image_cache.h \
	libmaps/mmap_event.h \
	libmaps/mapped_file.c libmaps/mapped_file.h \
	libmaps/mapping.c libmaps/mapping.h \
	libmaps/process.c libmaps/process.h \
	libmaps/process_sync.c libmaps/process_sync.h \
	libmaps/procfs.c libmaps/procfs.h

include libmaps/elf/local.mk
include libmaps/kernel/local.mk
include libmaps/unwind/local.mk
include libmaps/jit/local.mk
