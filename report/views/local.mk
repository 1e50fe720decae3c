# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/views/callgraph.c report/views/callgraph.h \
	report/views/calltree.c report/views/calltree.h \
	report/views/calltree_invert.c \
	report/views/keys.c report/views/keys.h \
	report/views/locations.c report/views/locations.h \
	report/views/order.c report/views/order.h \
	report/views/ranks.c report/views/ranks.h \
	report/views/report_table.c report/views/report_table.h \
	report/views/table_builder.c report/views/table_builder.h \
	report/views/thread_summary.c report/views/thread_summary.h \
	report/views/tuples.c report/views/tuples.h \
	report/views/unit_masks.c report/views/unit_masks.h \
	report/views/view.h \
	report/views/weights.c report/views/weights.h
