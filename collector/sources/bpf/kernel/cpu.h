// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * What the programs know of the CPU. To add one, write cpu_NAME.h with all that cpu_x86_64.h
 * defines, and add NAME to the list in m4/bpf.m4.
 */
#pragma once

#include "collector/sources/bpf/kernel/abi.h"
#include "collector/sources/bpf/kernel/types.h"

/* What decides which parts of a thread's stack are read. */
struct stack_hints {
	uint64_t stack_pointer;
	uint64_t frame_pointer;
	uint64_t red_zone_bytes;
	uint64_t thread_pointer; /* 0 if it is not known */
	uint64_t goroutine;	 /* the register in which Go keeps its `g` */
};

#include CPU_HEADER

/* As in <linux/bpf_perf_event.h>, which needs the headers of a native compiler. */
struct bpf_perf_event_data {
	struct cpu_registers regs;
	uint64_t sample_period;
};
