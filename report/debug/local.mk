# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/debug/archive_layout.h \
	report/debug/binary.c report/debug/binary.h \
	report/debug/code.c report/debug/code.h \
	report/debug/debuginfod.c report/debug/debuginfod.h \
	report/debug/decompress.c report/debug/decompress.h \
	report/debug/line_header.c report/debug/line_header.h \
	report/debug/line_table.c report/debug/line_table.h \
	report/debug/linkage.c report/debug/linkage.h \
	report/debug/lines.c report/debug/lines.h \
	report/debug/member_path.c report/debug/member_path.h \
	report/debug/module_file.c report/debug/module_file.h \
	report/debug/module_layout.c report/debug/module_layout.h \
	report/debug/module_link.c report/debug/module_link.h \
	report/debug/naming.c report/debug/naming.h \
	report/debug/package_index.c report/debug/package_index.h \
	report/debug/package_search.c report/debug/package_search.h \
	report/debug/position.h \
	report/debug/ranges.c report/debug/ranges.h \
	report/debug/runtime_lines.c report/debug/runtime_lines.h \
	report/debug/sandbox.c report/debug/sandbox.h \
	report/debug/scopes.c report/debug/scopes.h \
	report/debug/search.c report/debug/search.h \
	report/debug/sections.c report/debug/sections.h \
	report/debug/spans.c report/debug/spans.h \
	report/debug/splits.c report/debug/splits.h \
	report/debug/units.c report/debug/units.h
