# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/compare/braces.c report/compare/braces.h \
	report/compare/comparison.c report/compare/comparison.h \
	report/compare/detail.c report/compare/detail.h \
	report/compare/diff_args.c report/compare/diff_args.h \
	report/compare/files.c report/compare/files.h \
	report/compare/gaps.c report/compare/gaps.h \
	report/compare/limit.c \
	report/compare/load.c report/compare/load.h \
	report/compare/noise.c report/compare/noise.h \
	report/compare/pair.c report/compare/pair.h \
	report/compare/select.c report/compare/select.h \
	report/compare/side.h
