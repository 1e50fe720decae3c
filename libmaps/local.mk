# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libmaps.a
MAPS_LIBS = libmaps.a $(IMAGE_LIBS)

libmaps_a_SOURCES = \
	libmaps/address_space.c libmaps/address_space.h \
	libmaps/cgroups.c libmaps/cgroups.h \
	libmaps/image_cache.c libmaps/image_cache.h \
	libmaps/jit/code.c libmaps/jit/code.h \
	libmaps/jit/code_details.c libmaps/jit/code_details.h \
	libmaps/jit/dialect.h \
	libmaps/jit/dump.c libmaps/jit/dump.h \
	libmaps/jit/jit.c libmaps/jit/jit.h \
	libmaps/jit/perf_map.c libmaps/jit/perf_map.h \
	libmaps/jit/replay.c libmaps/jit/replay.h \
	libmaps/jit/tmp_directory.c libmaps/jit/tmp_directory.h \
	libmaps/jit/untimed_code.c libmaps/jit/untimed_code.h \
	libmaps/kernel/addresses.c libmaps/kernel/addresses.h \
	libmaps/kernel/bpf.c libmaps/kernel/bpf.h \
	libmaps/kernel/cache.c libmaps/kernel/cache.h \
	libmaps/kernel/idle.c libmaps/kernel/idle.h \
	libmaps/kernel/kallsyms.c libmaps/kernel/kallsyms.h \
	libmaps/kernel/kernel.c libmaps/kernel/kernel.h \
	libmaps/kernel/ksymbols.c libmaps/kernel/ksymbols.h \
	libmaps/kernel/modules.c libmaps/kernel/modules.h \
	libmaps/kernel/recorded.c libmaps/kernel/recorded.h \
	libmaps/kernel/region.c libmaps/kernel/region.h \
	libmaps/kernel/symbols.c libmaps/kernel/symbols.h \
	libmaps/kernel/vmlinux.c libmaps/kernel/vmlinux.h \
	libmaps/mapped_file.c libmaps/mapped_file.h \
	libmaps/mapping.c libmaps/mapping.h \
	libmaps/mmap_event.h \
	libmaps/moved_text.c libmaps/moved_text.h \
	libmaps/process.c libmaps/process.h \
	libmaps/process_runtimes.c libmaps/process_runtimes.h \
	libmaps/process_sync.c libmaps/process_sync.h \
	libmaps/procfs.c libmaps/procfs.h \
	libmaps/remote_memory.c libmaps/remote_memory.h
