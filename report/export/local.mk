# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/export/callgrind.c \
	report/export/exporter.h \
	report/export/firefox.c \
	report/export/firefox_json.h \
	report/export/firefox_stacks.c report/export/firefox_stacks.h \
	report/export/firefox_tables.c \
	report/export/firefox_threads.c report/export/firefox_threads.h \
	report/export/firefox_tracks.c report/export/firefox_tracks.h \
	report/export/folded.c \
	report/export/frame_lines.c report/export/frame_lines.h \
	report/export/gprof.c \
	report/export/compress.c report/export/compress.h \
	report/export/llvm.c \
	report/export/llvm_calls.c report/export/llvm_calls.h \
	report/export/llvm_tree.c report/export/llvm_tree.h \
	report/export/pprof.c \
	report/export/pprof_wire.h \
	report/export/stack_limit.c report/export/stack_limit.h \
	report/export/target.c report/export/target.h
