# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libcollector.a
COLLECTOR_LIBS = libcollector.a $(PFM_LIBS)

libcollector_a_SOURCES = collector/commands.h

include collector/events/local.mk
