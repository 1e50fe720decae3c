# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/count/attach.c collector/count/attach.h \
	collector/count/count.c \
	collector/count/counters.c collector/count/counters.h \
	collector/count/layout.c collector/count/layout.h \
	collector/count/options.c collector/count/options.h \
	collector/count/scaling.c collector/count/scaling.h \
	collector/count/watch.c collector/count/watch.h
