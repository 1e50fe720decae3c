// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * The frames of an interpreter that keeps them on the heap, as they were captured with a sample.
 * BPF programs write this layout too.
 */
#pragma once

#include <stdint.h>

enum interpreted_status {
	INTERPRETED_WHOLE,
	INTERPRETED_CUT,     /* the outer frames are missing, because there were too many */
	INTERPRETED_INVALID, /* the memory failed a check, and there are no frames */
};

/* `count` frames follow, innermost first. Function definitions may follow those. */
struct interpreted_stack {
	uint32_t count;
	uint32_t status; /* enum interpreted_status */

	/* 0, or memory that BPF could not read, because it cannot wait for a page to be mapped. */
	uint64_t absent_address;
};

/*
 * One call of the interpreter's native loop runs an *entry* frame and all that it calls directly.
 * The entry frame's anchor says which native frame that is.
 */
enum {
	ANCHOR_NONE = 0,    /* it is not an entry frame */
	ANCHOR_UNKNOWN = 1, /* it is one, and only counting the calls of the loop can place it */
	ANCHOR_ADDRESS = 2, /* a flag on the low half of an aligned address in the native frame */
};

#define FUNCTION_UNKNOWN UINT64_C(0)

enum {
	POSITION_NOT_STARTED = 0xffff,
	POSITION_UNKNOWN = 0xfffe,
};

struct interpreted_frame {
	uint64_t function; /* a hash of the function's name, file and lines */
	uint32_t anchor;
	uint16_t position; /* the index of the instruction in the function's bytecode */
	uint16_t repeats;  /* equal callers that follow, in a recursion. The last has the anchor. */
};
