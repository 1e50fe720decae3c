# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/script/fields.c report/script/fields.h \
	report/script/frames.c report/script/frames.h \
	report/script/samples.c report/script/samples.h \
	report/script/trace_cursor.c report/script/trace_cursor.h
