# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/annotate/assembly_listing.c \
	report/annotate/hits.c report/annotate/hits.h \
	report/annotate/listing.c report/annotate/listing.h \
	report/annotate/output_tree.c report/annotate/output_tree.h \
	report/annotate/source_listing.c \
	report/annotate/sources.c report/annotate/sources.h
