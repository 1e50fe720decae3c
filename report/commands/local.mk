# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/commands/annotate.c \
	report/commands/archive.c \
	report/commands/arguments.c report/commands/arguments.h \
	report/commands/browse.c \
	report/commands/commands.h \
	report/commands/export.c \
	report/commands/merge.c \
	report/commands/oprofile_columns.c report/commands/oprofile_columns.h \
	report/commands/report.c \
	report/commands/report_diff.c report/commands/report_diff.h \
	report/commands/report_options.c report/commands/report_options.h \
	report/commands/report_view.c report/commands/report_view.h \
	report/commands/report_writer.c report/commands/report_writer.h \
	report/commands/screen_options.c report/commands/screen_options.h \
	report/commands/script.c \
	report/commands/top.c \
	report/commands/top_options.c report/commands/top_options.h
