# SPDX-License-Identifier: GPL-3.0-or-later
libreport_a_SOURCES += \
	report/data/advice.c report/data/advice.h \
	report/data/apply_filter.c report/data/apply_filter.h \
	report/data/call_site.c report/data/call_site.h \
	report/data/wall_range.c report/data/wall_range.h \
	report/data/wall_time.c report/data/wall_time.h \
	report/data/warnings.c report/data/warnings.h \
	report/data/dataset.c report/data/dataset.h \
	report/data/derived_profile.c report/data/derived_profile.h \
	report/data/filter.c report/data/filter.h \
	report/data/frame_filter.c report/data/frame_filter.h \
	report/data/function_matcher.c report/data/function_matcher.h \
	report/data/interpreted.c report/data/interpreted.h \
	report/data/intervals.c report/data/intervals.h \
	report/data/load.c report/data/load.h \
	report/data/patterns.c report/data/patterns.h \
	report/data/recording.c report/data/recording.h \
	report/data/resymbolize.c report/data/resymbolize.h \
	report/data/selection.c report/data/selection.h \
	report/data/sessions.c report/data/sessions.h \
	report/data/specification.c \
	report/data/stack_warnings.c \
	report/data/time_axis.c report/data/time_axis.h \
	report/data/time_range.c report/data/time_range.h \
	report/data/timed_samples.c report/data/timed_samples.h \
	report/data/time_filter.c report/data/time_filter.h \
	report/data/weight.h
