# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/pipeline/decode.c collector/pipeline/decode.h \
	collector/pipeline/filter.c collector/pipeline/filter.h \
	collector/pipeline/jit_frames.c collector/pipeline/jit_frames.h \
	collector/pipeline/deferred_samples.c collector/pipeline/deferred_samples.h \
	collector/pipeline/symbolizer.c collector/pipeline/symbolizer.h \
	collector/pipeline/ordered_events.c collector/pipeline/ordered_events.h \
	collector/pipeline/perf_file.h \
	collector/pipeline/pipeline.c collector/pipeline/pipeline.h \
	collector/pipeline/record.h \
	collector/pipeline/metadata.c collector/pipeline/metadata.h \
	collector/pipeline/stack_tops.c collector/pipeline/stack_tops.h \
	collector/pipeline/stacks.c collector/pipeline/stacks.h \
	collector/pipeline/summary.c collector/pipeline/summary.h \
	collector/pipeline/tasks.c collector/pipeline/tasks.h
