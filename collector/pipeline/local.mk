# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/pipeline/decode.c collector/pipeline/decode.h \
	collector/pipeline/filter.c collector/pipeline/filter.h \
	collector/pipeline/generated.c collector/pipeline/generated.h \
	collector/pipeline/late.c collector/pipeline/late.h \
	collector/pipeline/namer.c collector/pipeline/namer.h \
	collector/pipeline/order.c collector/pipeline/order.h \
	collector/pipeline/perf_file.h \
	collector/pipeline/pipeline.c collector/pipeline/pipeline.h \
	collector/pipeline/record.h \
	collector/pipeline/setting.c collector/pipeline/setting.h \
	collector/pipeline/stack_tops.c collector/pipeline/stack_tops.h \
	collector/pipeline/stacks.c collector/pipeline/stacks.h \
	collector/pipeline/summary.c collector/pipeline/summary.h \
	collector/pipeline/tasks.c collector/pipeline/tasks.h
