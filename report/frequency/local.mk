# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/frequency/blocks.c report/frequency/blocks.h \
	report/frequency/estimate.c report/frequency/estimate.h \
	report/frequency/flow.c report/frequency/flow.h \
	report/frequency/laplacian.c report/frequency/laplacian.h
