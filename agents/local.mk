# SPDX-License-Identifier: GPL-3.0-or-later
AGENT_FILES = agents/dump_file.c agents/dump_file.h agents/hotspot.c agents/hotspot.h \
	agents/jvmti.c agents/methods.c agents/methods.h agents/records.c agents/records.h
EXTRA_DIST += $(AGENT_FILES) agents/exports.map

if HAVE_JDK
AM_CPPFLAGS += $(JDK_CPPFLAGS)
agentdir = $(pkglibexecdir)
agent_DATA = libhotbin-jvmti.so
CLEANFILES += libhotbin-jvmti.so
AGENT_TIDY_FILES = $(filter %.c,$(AGENT_FILES))

# A sanitizer's runtime cannot be loaded into a running JVM. With nodelete, the code of the
# callbacks stays even if a JVM unloads the agent after an attach that failed.
libhotbin-jvmti.so: $(AGENT_FILES) libbase/buffer.c libbase/error.c libbase/vector.c \
		libstack/runtimes/hotspot/names.c libstack/runtimes/hotspot/names.h \
		agents/exports.map $(wildcard $(srcdir)/libbase/*.h) config.h
	$(AM_V_CCLD)$(filter-out -fsanitize%,$(CC) $(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) \
		$(AM_CFLAGS) $(CFLAGS) $(AM_LDFLAGS) $(LDFLAGS)) -fPIC -shared \
		-Wl,-z,defs,-z,nodelete,--version-script=$(srcdir)/agents/exports.map \
		-o $@ $(filter %.c,$^) -ldl
endif
