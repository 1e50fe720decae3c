# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/live/child.c collector/live/child.h \
	collector/live/drain.c collector/live/drain.h \
	collector/live/thread_attacher.c collector/live/thread_attacher.h \
	collector/live/losses.c collector/live/losses.h \
	collector/live/queue.c collector/live/queue.h \
	collector/live/repair.c collector/live/repair.h \
	collector/live/result_file.c collector/live/result_file.h \
	collector/live/ring.c collector/live/ring.h \
	collector/live/sampler.c collector/live/sampler.h \
	collector/live/signals.c collector/live/signals.h \
	collector/live/sizing.c collector/live/sizing.h \
	collector/live/targets.c collector/live/targets.h \
	collector/live/thread.c collector/live/thread.h \
	collector/live/trim.c collector/live/trim.h \
	collector/live/wrapper.c collector/live/wrapper.h
