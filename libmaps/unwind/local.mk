# SPDX-License-Identifier: GPL-3.0-or-later
libmaps_a_SOURCES += \
	libmaps/unwind/cfi.c libmaps/unwind/cfi.h \
	libmaps/unwind/cpu.c libmaps/unwind/cpu.h \
	libmaps/unwind/expression.c libmaps/unwind/expression.h \
	libmaps/unwind/fallback.c libmaps/unwind/fallback.h \
	libmaps/unwind/i386.c \
	libmaps/unwind/cfi_row.h \
	libmaps/unwind/row_set.c libmaps/unwind/row_set.h \
	libmaps/unwind/rulebook.c libmaps/unwind/rulebook.h \
	libmaps/unwind/screen.c libmaps/unwind/screen.h \
	libmaps/unwind/state.h \
	libmaps/unwind/unwinder.c libmaps/unwind/unwinder.h \
	libmaps/unwind/x86.c libmaps/unwind/x86.h \
	libmaps/unwind/x86_64.c \
	libmaps/unwind/x86_64_generated.c libmaps/unwind/x86_64_generated.h
