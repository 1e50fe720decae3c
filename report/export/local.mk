# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/export/callgrind.c \
	report/export/exporter.h \
	report/export/folded.c \
	report/export/frame_lines.c report/export/frame_lines.h \
	report/export/gprof.c \
	report/export/llvm.c \
	report/export/llvm_blocks.c report/export/llvm_blocks.h \
	report/export/llvm_tree.c report/export/llvm_tree.h \
	report/export/pprof.c \
	report/export/pprof_wire.h \
	report/export/target.c report/export/target.h
