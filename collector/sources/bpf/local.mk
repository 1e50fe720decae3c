# SPDX-License-Identifier: GPL-3.0-or-later
libcollector_a_SOURCES += \
	collector/sources/bpf/bpf_source.h \
	collector/sources/bpf/decode.c collector/sources/bpf/decode.h \
	collector/sources/bpf/kernel/abi.h \
	collector/sources/bpf/record_ring.c collector/sources/bpf/record_ring.h \
	collector/sources/bpf/request.c collector/sources/bpf/request.h

BPF_PROGRAM = collector/sources/bpf/kernel/capture.bpf.c
BPF_HEADER_FILES = $(wildcard $(srcdir)/collector/sources/bpf/kernel/*.h)
EXTRA_DIST += $(BPF_PROGRAM) $(BPF_HEADER_FILES)

if HAVE_BPF
libcollector_a_SOURCES += \
	collector/sources/bpf/bpf_source.c \
	collector/sources/bpf/programs.c collector/sources/bpf/programs.h \
	collector/sources/bpf/pythons.c collector/sources/bpf/pythons.h \
	collector/sources/bpf/settings.c collector/sources/bpf/settings.h \
	collector/sources/bpf/thread_poll.c collector/sources/bpf/thread_poll.h
COLLECTOR_LIBS += $(LIBBPF_LIBS)

# bpftool writes the skeleton, so it is included as a system header, exempt from our warnings.
AM_CPPFLAGS += $(LIBBPF_CFLAGS) -isystem bpf
BUILT_SOURCES += bpf/capture.skel.h
CLEANFILES += bpf/capture.skel.h bpf/capture.bpf.o

# The user's CFLAGS are for the host. Of those, only -Werror applies here.
BPF_FLAGS = --target=bpf -mcpu=v3 -O2 -g -ffreestanding -std=gnu11 -Wall -Wextra -Wconversion \
	-Wshadow $(filter -Werror,$(CFLAGS)) -I$(srcdir) $(BPF_INCLUDES) \
	$(patsubst -I%,-isystem %,$(LIBBPF_CFLAGS)) \
	-DCPU_HEADER='"collector/sources/bpf/kernel/cpu_$(BPF_CPU).h"'

bpf/capture.bpf.o: $(BPF_PROGRAM) $(BPF_HEADER_FILES) collector/pipeline/thread_times.h \
		libsession/run_state.h libstack/runtimes/interpreted_stack.h \
		libstack/runtimes/cpython/abi.h libstack/runtimes/cpython/walk.h
	@$(MKDIR_P) bpf
	$(AM_V_GEN)$(BPF_CC) $(BPF_FLAGS) -c $(srcdir)/$(BPF_PROGRAM) -o $@.full && \
		$(BPFTOOL) gen object $@ $@.full && rm $@.full

bpf/capture.skel.h: bpf/capture.bpf.o
	$(AM_V_GEN)$(BPFTOOL) gen skeleton bpf/capture.bpf.o name capture_bpf >$@.new && mv $@.new $@

tidy/$(BPF_PROGRAM):
	@clang-tidy --quiet $(srcdir)/$(BPF_PROGRAM) -- $(BPF_FLAGS) -fno-caret-diagnostics
else
libcollector_a_SOURCES += collector/sources/bpf/absent.c
endif
