# SPDX-License-Identifier: GPL-3.0-or-later
libmaps_a_SOURCES += \
	libmaps/jit/code.c libmaps/jit/code.h \
	libmaps/jit/dump.c libmaps/jit/dump.h \
	libmaps/jit/jit.c libmaps/jit/jit.h \
	libmaps/jit/perf_map.c libmaps/jit/perf_map.h \
	libmaps/jit/tmp_directory.c libmaps/jit/tmp_directory.h \
	libmaps/jit/v8.c libmaps/jit/v8.h \
	libmaps/jit/pile.c libmaps/jit/pile.h \
	libmaps/jit/rules.c libmaps/jit/rules.h \
	libmaps/jit/timeline.c libmaps/jit/timeline.h
