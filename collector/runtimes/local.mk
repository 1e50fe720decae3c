# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/runtimes/agent.c collector/runtimes/agent.h \
	collector/runtimes/attacher.c collector/runtimes/attacher.h \
	collector/runtimes/credentials.c collector/runtimes/credentials.h \
	collector/runtimes/jvm.c collector/runtimes/jvm.h \
	collector/runtimes/litter.c collector/runtimes/litter.h \
	collector/runtimes/runtimes.c collector/runtimes/runtimes.h \
	collector/runtimes/scratch.c collector/runtimes/scratch.h \
	collector/runtimes/switches.c collector/runtimes/switches.h \
	collector/runtimes/visit.c collector/runtimes/visit.h
