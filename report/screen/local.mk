# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/screen/annotation.c report/screen/annotation.h \
	report/screen/browser.c report/screen/browser.h \
	report/screen/draw.c report/screen/draw.h \
	report/screen/function_hits.c report/screen/function_hits.h \
	report/screen/live_window.c report/screen/live_window.h \
	report/screen/page.c report/screen/page.h \
	report/screen/page_code.c \
	report/screen/page_functions.c \
	report/screen/page_tasks.c \
	report/screen/page_text.c \
	report/screen/page_tree.c \
	report/screen/save.c report/screen/save.h \
	report/screen/screen.c report/screen/screen.h \
	report/screen/stack_index.c report/screen/stack_index.h \
	report/screen/supervisor.c report/screen/supervisor.h
