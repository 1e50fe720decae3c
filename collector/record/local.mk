# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/record/attach.c collector/record/attach.h \
	collector/record/control.c collector/record/control.h \
	collector/record/coverage.c collector/record/coverage.h \
	collector/record/metadata_storage.c collector/record/metadata_storage.h \
	collector/record/hooks.c collector/record/hooks.h \
	collector/record/hotplug.c collector/record/hotplug.h \
	collector/record/lazy.c collector/record/lazy.h \
	collector/record/options.c collector/record/options.h \
	collector/record/raw.c collector/record/raw.h \
	collector/record/synthesize.c collector/record/synthesize.h \
	collector/record/record.c \
	collector/record/recorder.c collector/record/recorder.h \
	collector/record/status.c collector/record/status.h
