# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/formats/csv.c \
	report/formats/fitted_text.c report/formats/fitted_text.h \
	report/formats/formats.h \
	report/formats/json.c \
	report/formats/json_diff.c \
	report/formats/list_columns.c report/formats/list_columns.h \
	report/formats/output.c report/formats/output.h \
	report/formats/pager.c report/formats/pager.h \
	report/formats/records.c report/formats/records.h \
	report/formats/terminal.c report/formats/terminal.h \
	report/formats/terminal_diff.c \
	report/formats/terminal_tree.c report/formats/terminal_tree.h \
	report/formats/text.c \
	report/formats/text_diff.c \
	report/formats/text_parts.c report/formats/text_parts.h \
	report/formats/text_threads.c \
	report/formats/xml/report.c \
	report/formats/xml/tables.c report/formats/xml/tables.h \
	report/formats/xml/writer.c report/formats/xml/writer.h
