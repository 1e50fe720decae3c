# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/record/options.c collector/record/options.h \
	collector/record/record.c \
	collector/record/recorder.c collector/record/recorder.h
