# SPDX-License-Identifier: GPL-3.0-or-later
libmaps_a_SOURCES += \
	libmaps/kernel/bpf.c \
	libmaps/kernel/bpf.h \
	libmaps/kernel/cache.c \
	libmaps/kernel/cache.h \
	libmaps/kernel/ksymbols.c \
	libmaps/kernel/ksymbols.h \
	libmaps/kernel/idle.c \
	libmaps/kernel/idle.h \
	libmaps/kernel/kallsyms.c \
	libmaps/kernel/kallsyms.h \
	libmaps/kernel/kernel.c \
	libmaps/kernel/kernel.h \
	libmaps/kernel/modules.c \
	libmaps/kernel/modules.h \
	libmaps/kernel/recorded.c \
	libmaps/kernel/recorded.h \
	libmaps/kernel/region.c \
	libmaps/kernel/region.h \
	libmaps/kernel/symbols.c \
	libmaps/kernel/symbols.h \
	libmaps/kernel/vmlinux.c \
	libmaps/kernel/vmlinux.h
