# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/names/elide.c report/names/elide.h \
	report/names/binutils.c report/names/binutils.h \
	report/names/demangle.c report/names/demangle.h \
	report/names/image_names.c \
	report/names/jvm.c report/names/jvm.h \
	report/names/mangling.c report/names/mangling.h \
	report/names/names.c report/names/names.h \
	report/names/ocaml.c report/names/ocaml.h \
	report/names/short_names.c report/names/short_names.h \
	report/names/simplify.c report/names/simplify.h \
	report/names/source_lines.c
