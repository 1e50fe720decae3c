# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/archive/contents.c report/archive/contents.h \
	report/archive/replace.c report/archive/replace.h \
	report/archive/store.c report/archive/store.h
