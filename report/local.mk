# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libreport.a
REPORT_LIBS = libreport.a $(OPCODES_LIBS) $(BFD_LIBS) $(DEFLATE_LIBS) \
	$(XML_LIBS) $(CURSES_LIBS) -lm

libreport_a_CPPFLAGS = $(AM_CPPFLAGS) $(XML_CFLAGS) $(CURSES_CFLAGS)
libreport_a_SOURCES =

include report/annotate/local.mk
include report/archive/local.mk
include report/commands/local.mk
include report/compare/local.mk
include report/data/local.mk
include report/debug/local.mk
include report/export/local.mk
include report/formats/local.mk
include report/frequency/local.mk
include report/html/local.mk
include report/merge/local.mk
include report/names/local.mk
include report/platform/local.mk
include report/screen/local.mk
include report/script/local.mk
include report/views/local.mk

pkglibexec_PROGRAMS += hotbin-report
hotbin_report_SOURCES = report/main.c
hotbin_report_LDADD = $(REPORT_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS)

dist_pkgdata_DATA = report/hotbin-report.schema.json report/hotbin-report.xsd
