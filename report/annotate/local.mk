# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/annotate/assembly_listing.c \
	report/annotate/decoder.c report/annotate/decoder.h \
	report/annotate/hit_lines.c report/annotate/hit_lines.h \
	report/annotate/hits.c report/annotate/hits.h \
	report/annotate/listing.c report/annotate/listing.h \
	report/annotate/listing_lines.c \
	report/annotate/output_tree.c report/annotate/output_tree.h \
	report/annotate/source_listing.c \
	report/annotate/sources.c report/annotate/sources.h \
	report/annotate/terminal_listing.c \
	report/annotate/terminal_page.c report/annotate/terminal_page.h \
	report/annotate/terminal_source.c report/annotate/terminal_source.h
