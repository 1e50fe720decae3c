# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libstack.a
STACK_LIBS = libstack.a

libstack_a_SOURCES = \
	libstack/arch/i386.c \
	libstack/arch/x86.c libstack/arch/x86.h \
	libstack/arch/x86_64.c \
	libstack/arch/x86_64_jit.c libstack/arch/x86_64_jit.h \
	libstack/cfi.c libstack/cfi.h \
	libstack/cfi_row.h \
	libstack/cpu.c libstack/cpu.h \
	libstack/expression.c libstack/expression.h \
	libstack/fallback.c libstack/fallback.h \
	libstack/jit_rows.c libstack/jit_rows.h \
	libstack/row_set.c libstack/row_set.h \
	libstack/rulebook.c libstack/rulebook.h \
	libstack/screen.c libstack/screen.h \
	libstack/state.h \
	libstack/unwinder.c libstack/unwinder.h
