# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/compare/diff_command.c report/compare/diff_command.h \
	report/compare/comparison.c report/compare/comparison.h \
	report/compare/detail.c report/compare/detail.h \
	report/compare/diff_args.c report/compare/diff_args.h \
	report/compare/diff_table.c report/compare/diff_table.h \
	report/compare/match_files.c report/compare/match_files.h \
	report/compare/gaps.c report/compare/gaps.h \
	report/compare/limit.c \
	report/compare/load.c report/compare/load.h \
	report/compare/significance.c report/compare/significance.h \
	report/compare/profile_diff.c report/compare/profile_diff.h \
	report/compare/select.c report/compare/select.h \
	report/compare/side.h
