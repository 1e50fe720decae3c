# SPDX-License-Identifier: GPL-3.0-or-later
noinst_LIBRARIES += libreport.a
REPORT_LIBS = libreport.a $(OPCODES_LIBS) $(BFD_LIBS) $(DEFLATE_LIBS) $(JANSSON_LIBS) $(XML_LIBS)

libreport_a_CPPFLAGS = $(AM_CPPFLAGS) $(XML_CFLAGS)
libreport_a_SOURCES = \
	report/commands/commands.c report/commands/commands.h \
	report/commands/export.c \
	report/commands/report.c \
	report/commands/report_options.c report/commands/report_options.h \
	report/commands/report_view.c report/commands/report_view.h \
	report/data/caveats.c report/data/caveats.h \
	report/data/criteria.c report/data/criteria.h \
	report/data/dataset.c report/data/dataset.h \
	report/data/selection.c report/data/selection.h \
	report/data/sieve.c report/data/sieve.h \
	report/data/specification.c \
	report/data/time_range.c report/data/time_range.h \
	report/data/timeline.c report/data/timeline.h \
	report/data/weight.h \
	report/export/callgrind.c \
	report/export/exporters.h \
	report/export/folded.c \
	report/export/frame_lines.c report/export/frame_lines.h \
	report/export/gprof.c \
	report/export/llvm.c \
	report/export/llvm_blocks.c report/export/llvm_blocks.h \
	report/export/llvm_tree.c report/export/llvm_tree.h \
	report/export/pprof.c report/export/pprof_wire.h \
	report/export/subject.c report/export/subject.h \
	report/formats/csv.c \
	report/formats/formats.h \
	report/formats/json.c \
	report/formats/output.c report/formats/output.h \
	report/formats/replacement.c report/formats/replacement.h \
	report/formats/records.c report/formats/records.h \
	report/formats/terminal.c report/formats/terminal.h \
	report/formats/text.c \
	report/formats/text_parts.c report/formats/text_parts.h \
	report/formats/xml/report.c \
	report/formats/xml/tables.c report/formats/xml/tables.h \
	report/formats/xml/writer.c report/formats/xml/writer.h \
	report/names/abridge.c report/names/abridge.h \
	report/names/binutils.c report/names/binutils.h \
	report/names/demangle.c report/names/demangle.h \
	report/names/names.c report/names/names.h \
	report/names/simplify.c report/names/simplify.h \
	report/views/callgraph.c report/views/callgraph.h \
	report/views/calltree.c report/views/calltree.h \
	report/views/keys.c report/views/keys.h \
	report/views/order.c report/views/order.h \
	report/views/sheet.c report/views/sheet.h \
	report/views/unit_masks.c report/views/unit_masks.h \
	report/views/view.h

include report/archive/local.mk
include report/annotate/local.mk
include report/debug/local.mk
include report/merge/local.mk
include report/script/local.mk

pkglibexec_PROGRAMS += hotbin-report
hotbin_report_SOURCES = report/main.c
hotbin_report_LDADD = $(REPORT_LIBS) $(MAPS_LIBS) $(SESSION_LIBS) $(BASE_LIBS)

dist_pkgdata_DATA = report/hotbin-report.schema.json report/hotbin-report.xsd
