# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/debug/lines.c report/debug/lines.h \
	report/debug/position.h
