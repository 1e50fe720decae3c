# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/events/adapt.c collector/events/adapt.h \
	collector/events/catalog.c collector/events/catalog.h \
	collector/events/cpus.c collector/events/cpus.h \
	collector/events/event.c collector/events/event.h \
	collector/events/list.c \
	collector/events/open.c collector/events/open.h \
	collector/events/open_error.c collector/events/open_error.h \
	collector/events/resolve.c collector/events/resolve.h \
	collector/events/spec.c collector/events/spec.h
