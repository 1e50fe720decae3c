# SPDX-License-Identifier: GPL-3.0-or-later
pkglibexec_PROGRAMS += hotbin-collect
hotbin_collect_SOURCES = collector/main.c
hotbin_collect_LDADD = $(COLLECTOR_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS)

noinst_LIBRARIES += libcollector.a
COLLECTOR_LIBS = libcollector.a $(PFM_LIBS)

libcollector_a_SOURCES = collector/commands.h

include collector/count/local.mk
include collector/events/local.mk
include collector/live/local.mk
include collector/pipeline/local.mk
include collector/record/local.mk
include collector/jit/local.mk
include collector/import/local.mk
