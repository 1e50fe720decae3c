# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/merge/events.c report/merge/events.h \
	report/merge/merger.c report/merge/merger.h
