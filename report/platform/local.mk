# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/platform/code_layer.c report/platform/code_layer.h \
	report/platform/cpus.c report/platform/cpus.h \
	report/platform/instructions.c report/platform/instructions.h \
	report/platform/languages.c report/platform/languages.h \
	report/platform/library_source.c report/platform/library_source.h \
	report/platform/relocations.c report/platform/relocations.h \
	report/platform/stable_name.c report/platform/stable_name.h
