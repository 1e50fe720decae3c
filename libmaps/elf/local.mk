# SPDX-License-Identifier: GPL-3.0-or-later
libmaps_a_SOURCES += \
	libmaps/alias.h \
	libmaps/image.c \
	libmaps/elf/debug_file.c \
	libmaps/elf/debug_file.h \
	libmaps/elf/file.c \
	libmaps/elf/file.h \
	libmaps/elf/folded.c \
	libmaps/elf/folded.h \
	libmaps/elf/frames.c \
	libmaps/elf/frames.h \
	libmaps/elf/functions.c \
	libmaps/elf/functions.h \
	libmaps/elf/identity.c \
	libmaps/elf/identity.h \
	libmaps/elf/names.c \
	libmaps/elf/names.h \
	libmaps/elf/plt.c \
	libmaps/elf/plt.h \
	libmaps/elf/stubs.c \
	libmaps/elf/stubs.h \
	libmaps/elf/symbols.c \
	libmaps/elf/symbols.h \
	libmaps/elf/types.h \
	libmaps/elf/vdso.c \
	libmaps/elf/vdso.h
