// SPDX-License-Identifier: GPL-3.0-or-later

/* What a runtime that reads its own generated code tells the stack walk. See runtime.h. */
#pragma once

#include "libmaps/jit/code.h"
#include "libsession/profile.h"
#include "libstack/state.h"

/* Set in the `load` of each symbol that a runtime gives the walk, and in none from a jitdump. */
#define LOAD_FROM_RUNTIME (UINT32_C(1) << 31)

/* One place in generated code, or one line of an interpreted function. */
struct runtime_frame {
	const char *function;
	struct runtime_addr start;
	uint64_t size;
	uint32_t load;	    /* tells apart functions that were at one address */
	struct cursor code; /* the function's machine code; may be empty */

	struct runtime_addr address;
	uint32_t flags;				 /* enum frame_flag */
	const struct source_position *positions; /* innermost first */
	size_t depth;

	/* The collector's cache of this frame's id in the current profile. Starts as zeroes. */
	uint64_t profile_generation;
	frame_id profile_frame;
};

/* When a sample's frames were on the stack. For a running thread, the two times are the same. */
struct sample_span {
	uint64_t since;
	uint64_t time;
};

struct code_query {
	struct runtime_addr address; /* in a caller, the return address minus 1 */
	bool is_caller;
	uint64_t time; /* of the sample, on CLOCK_MONOTONIC */
};

/* All zeroes if the address is not in the runtime's code. */
struct code_answer {
	struct runtime_frame *frame; /* lasts until the instance's next `sync` */
	bool is_gone; /* if generated code was there at the time, it cannot be known which */
};

enum step_outcome {
	STEP_FOUND_CALLER,
	STEP_FAILED,
	STEP_OUTSIDE_COPY,
	STEP_NO_REGISTER,
	STEP_CALLERS_IN_HEAP, /* the runtime has moved the other frames off the stack */
};

struct runtime_step {
	enum step_outcome outcome;
	struct registers caller;     /* for STEP_FOUND_CALLER: at least SP and PC */
	struct runtime_frame *frame; /* NULL, or what the stack shows the frame to be running */
};
