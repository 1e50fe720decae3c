# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/commands/annotate.c \
	report/commands/archive.c \
	report/commands/arguments.c report/commands/arguments.h \
	report/commands/commands.h \
	report/commands/export.c \
	report/commands/merge.c \
	report/commands/report.c \
	report/commands/report_options.c report/commands/report_options.h \
	report/commands/report_view.c report/commands/report_view.h \
	report/commands/script.c
