# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/archive/layout.h
