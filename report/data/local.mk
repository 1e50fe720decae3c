# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/data/advice.c report/data/advice.h \
	report/data/caveats.c report/data/caveats.h \
	report/data/criteria.c report/data/criteria.h \
	report/data/dataset.c report/data/dataset.h \
	report/data/patterns.c report/data/patterns.h \
	report/data/selection.c report/data/selection.h \
	report/data/sessions.c report/data/sessions.h \
	report/data/sieve.c report/data/sieve.h \
	report/data/specification.c \
	report/data/time_range.c report/data/time_range.h \
	report/data/timeline.c report/data/timeline.h \
	report/data/weight.h
