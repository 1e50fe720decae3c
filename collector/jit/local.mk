# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/jit/agent.c collector/jit/agent.h \
	collector/jit/attacher.c collector/jit/attacher.h \
	collector/jit/credentials.c collector/jit/credentials.h \
	collector/jit/jvm.c collector/jit/jvm.h \
	collector/jit/litter.c collector/jit/litter.h \
	collector/jit/runtimes.c collector/jit/runtimes.h \
	collector/jit/scratch.c collector/jit/scratch.h \
	collector/jit/switches.c collector/jit/switches.h \
	collector/jit/visit.c collector/jit/visit.h
